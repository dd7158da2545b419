package yunikorn

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// pod is what a request, an allocation and a foreign allocation have in common.
type pod struct {
	Key      string            `json:"allocationKey"`
	Tags     map[string]string `json:"allocationTags,omitempty"`
	Resource Resources         `json:"resource,omitempty"`
	Priority int32             `json:"priority,string"`
}

// member is what a pod of an application has besides.
type member struct {
	RequestTime   int64  `json:"requestTime,omitempty"`
	ApplicationID string `json:"applicationId,omitempty"`
	Placeholder   bool   `json:"placeholder,omitempty"`
	TaskGroup     string `json:"taskGroupName,omitempty"`
	Originator    bool   `json:"originator,omitempty"`
}

// Request is a pod that waits.
type Request struct {
	pod
	member
	RequiredNode        string     `json:"requiredNodeId,omitempty"`
	Log                 []LogEntry `json:"allocationLog,omitempty"`
	TriggeredPreemption bool       `json:"triggeredPreemption,omitempty"`
	Attempted           bool       `json:"schedulingAttempted,omitempty"`
	TriggeredScaleUp    bool       `json:"triggeredScaleUp,omitempty"`
}

// LogEntry is a pod's present reason.
type LogEntry struct {
	Message        string `json:"message"`
	LastOccurrence int64  `json:"lastOccurrence"`
	Count          int    `json:"count"`
}

// Allocation is a pod that has room, or a hold.
type Allocation struct {
	pod
	member
	Time      int64  `json:"allocationTime,omitempty"`
	Delay     int64  `json:"allocationDelay,omitempty"`
	Node      string `json:"nodeId,omitempty"`
	Preempted bool   `json:"preempted,omitempty"`
}

// Foreign is another scheduler's pod, or the room that is kept for one.
type Foreign struct {
	pod
	Time        int64  `json:"allocationTime,omitempty"`
	Node        string `json:"nodeId,omitempty"`
	Preemptable bool   `json:"preemptable,omitempty"`
}

func podOf(p *inspect.Pod) pod {
	tags := map[string]string{"kubernetes.io/meta/namespace": p.Spec.Namespace, "kubernetes.io/meta/podName": p.Spec.Name}
	if object, ok := p.Spec.Ref.(*corev1.Pod); ok && !p.Spec.StandIn {
		for key, value := range object.Labels {
			tags["kubernetes.io/label/"+key] = value
		}
	}
	return pod{view.UIDOf(p), tags, resources(p.Spec.Request), p.Spec.Priority}
}

func memberOf(p *inspect.Pod) member {
	return member{time.UnixMicro(p.Spec.Created).UnixNano(), p.Application, p.Spec.StandIn, p.Role, p.First}
}

// allocated is false for a preemptor whose victims are yet to go.
func allocated(p *inspect.Pod) bool { return !p.Waits() || p.Spec.StandIn && p.Node != "" }

func beganOf(p *inspect.Pod) int64 { return p.Began * time.Microsecond.Nanoseconds() }

func allocationOf(p *inspect.Pod) Allocation {
	a := Allocation{pod: podOf(p), member: memberOf(p), Time: beganOf(p), Node: p.Node, Preempted: p.State == ledger.Leaving && p.Spec.Deleted == 0}
	a.Delay = max(a.Time-a.RequestTime, 0)
	return a
}

func requestOf(p *inspect.Pod) Request {
	r := Request{pod: podOf(p), member: memberOf(p), RequiredNode: p.Spec.Class.Pinned, TriggeredPreemption: p.State == ledger.Held}
	if p.Reason != nil {
		r.Log = []LogEntry{{p.Reason.String(), time.Now().UnixNano(), 1}}
		r.Attempted = true
		r.TriggeredScaleUp = p.Reason.Kind == reason.NoRoom
	}
	return r
}

// Application is an application with all its pods.
type Application struct {
	ID                 string        `json:"applicationID"`
	Partition          string        `json:"partition"`
	QueueName          string        `json:"queueName"`
	State              string        `json:"applicationState,omitempty"`
	User               string        `json:"user,omitempty"`
	Groups             []string      `json:"groups,omitempty"`
	RejectedMessage    string        `json:"rejectedMessage,omitempty"`
	Used               Resources     `json:"usedResource,omitempty"`
	MaxUsed            Resources     `json:"maxUsedResource,omitempty"`
	Pending            Resources     `json:"pendingResource,omitempty"`
	SubmissionTime     int64         `json:"submissionTime,omitempty"`
	FinishedTime       int64         `json:"finishedTime,omitempty"`
	StartMillis        int64         `json:"startTime,omitempty"`
	Requests           []Request     `json:"requests,omitempty"`
	Allocations        []Allocation  `json:"allocations,omitempty"`
	StateLog           []StateChange `json:"stateLog,omitempty"`
	Placeholders       []Placeholder `json:"placeholderData,omitempty"`
	HasReserved        bool          `json:"hasReserved,omitempty"`
	Reservations       []string      `json:"reservations,omitempty"`
	MaxRequestPriority int32         `json:"maxRequestPriority,omitempty"`
	History            struct {
		Usage     map[string]Resources `json:"resourceUsage,omitempty"`
		Preempted map[string]Resources `json:"preemptedResource,omitempty"`
	} `json:"resourceHistory"`
}

// StateChange is an entry into a state.
type StateChange struct {
	Time  int64  `json:"time"`
	State string `json:"applicationState"`
}

// Placeholder is one role of a gang.
type Placeholder struct {
	TaskGroup   string    `json:"taskGroupName,omitempty"`
	Count       int       `json:"count,omitempty"`
	MinResource Resources `json:"minResource,omitempty"`
	Replaced    int       `json:"replaced,omitempty"`
	TimedOut    int       `json:"timedout,omitempty"`
}

func byInstanceType(seconds resource.List) map[string]Resources {
	if len(seconds) == 0 {
		return nil
	}
	return map[string]Resources{"UNKNOWN": resources(seconds)}
}

// applicationOf converts an application. The reservations may be others'.
func applicationOf(app *view.Application, reservations []inspect.Reservation) Application {
	kept := slices.Clone(app.Held)
	kept.Add(app.Promised, 1)
	a := Application{
		ID: app.ID, Partition: partitionName, QueueName: app.Queue, State: string(app.Phase), User: app.User, Groups: app.Groups,
		Used: without(app.Used, kept), MaxUsed: resources(app.Peak), Pending: resources(pendingOf(app)),
		SubmissionTime: nanos(app.Submitted), FinishedTime: nanos(app.Finished), StartMillis: nanos(app.Started) / 1e6, MaxRequestPriority: app.Priority,
	}
	a.History.Usage = byInstanceType(app.Spent)
	a.History.Preempted = byInstanceType(app.Lost)
	if app.Phase == ledger.PhaseRejected && app.Hindrance != nil {
		a.RejectedMessage = app.Hindrance.String()
	}
	for _, change := range app.States {
		a.StateLog = append(a.StateLog, StateChange{change.Time.UnixNano(), string(change.Phase)})
	}
	for _, g := range app.Gangs {
		for _, role := range g.Roles {
			data := Placeholder{TaskGroup: role.Name, Count: role.Minimum, MinResource: resources(role.Request), Replaced: role.Taken}
			if g.Phase == gang.Formed {
				data.TimedOut = max(role.Minimum-role.Taken, 0)
			}
			a.Placeholders = append(a.Placeholders, data)
		}
	}
	for at := range app.Pods {
		p := &app.Pods[at]
		if view.IsStray(p) {
			continue
		}
		if allocated(p) {
			a.Allocations = append(a.Allocations, allocationOf(p))
			continue
		}
		a.Requests = append(a.Requests, requestOf(p))
		if slices.ContainsFunc(reservations, func(v inspect.Reservation) bool { return v.First.UID == p.Spec.UID }) {
			a.HasReserved = true
			a.Reservations = []string{p.Spec.UID}
		}
	}
	return a
}

// pendingOf leaves out gated and invalid pods, as the application's requests and its queue's sum do.
func pendingOf(app *view.Application) (pending resource.List) {
	for at := range app.Pods {
		if p := &app.Pods[at]; p.State == ledger.Waiting && !view.IsStray(p) {
			pending.Add(p.Size.List, int64(p.Count()))
		}
	}
	return pending
}

func without(whole, part resource.List) Resources {
	rest := resources(whole)
	for _, amount := range part {
		rest[amount.Name] -= resource.RoundedUp(amount.Name, amount.Value)
		if rest[amount.Name] == 0 {
			delete(rest, amount.Name)
		}
	}
	return rest
}

// Node is a node with all its pods.
type Node struct {
	ID           string            `json:"nodeID"`
	Attributes   map[string]string `json:"attributes,omitempty"`
	Capacity     Resources         `json:"capacity,omitempty"`
	Allocated    Resources         `json:"allocated,omitempty"`
	Occupied     Resources         `json:"occupied,omitempty"`
	Available    Resources         `json:"available,omitempty"`
	Utilized     Resources         `json:"utilized,omitempty"`
	Allocations  []Allocation      `json:"allocations,omitempty"`
	Foreign      []Foreign         `json:"foreignAllocations,omitempty"`
	Schedulable  bool              `json:"schedulable"`
	IsReserved   bool              `json:"isReserved"`
	Reservations []string          `json:"reservations,omitempty"`
}

// nodeOf converts a node. All its pods count, and those in the namespaces that pass a test are listed.
func nodeOf(n *view.Node, pods []*inspect.Pod, reservations []inspect.Reservation, shown func(namespace string) bool) Node {
	answer := Node{
		ID: n.Name, Capacity: resources(n.Capacity), Available: without(n.Capacity, n.Used), Schedulable: !n.Cordoned, IsReserved: n.Reserved,
		Attributes: map[string]string{"si.io/hostname": n.Name, "si.io/rackname": "/rack-default", "si/node-partition": "[" + clusterID + "]" + partitionName},
	}
	ours := view.Sum{}
	foreign := view.Sum{}
	for _, p := range pods {
		switch {
		case p.Spec.Foreign:
			foreign.Add(p.Spec.Request)
			if shown(p.Spec.Namespace) {
				answer.Foreign = append(answer.Foreign, Foreign{podOf(p), beganOf(p), n.Name, !isStatic(p)})
			}
		case allocated(p):
			ours.Add(p.Spec.Request)
			if shown(p.Spec.Namespace) {
				answer.Allocations = append(answer.Allocations, allocationOf(p))
			}
		}
	}
	answer.Allocated = resources(resource.ListOf(ours))
	answer.Occupied = resources(resource.ListOf(foreign))
	answer.Utilized = percentages(answer.Allocated, answer.Capacity)
	for _, v := range reservations {
		if n.Reserved && slices.Contains(v.Nodes, n.Name) && shown(v.First.Namespace) {
			answer.Reservations = append(answer.Reservations, v.First.UID)
		}
	}
	return answer
}

func isStatic(p *inspect.Pod) bool {
	object, ok := p.Spec.Ref.(*corev1.Pod)
	return ok && len(object.OwnerReferences) > 0 && object.OwnerReferences[0].Kind == "Node"
}

// NodeUtilization sorts nodes by how full they are.
type NodeUtilization struct {
	ClusterID    string        `json:"clusterId"`
	Partition    string        `json:"partition"`
	Utilizations []Utilization `json:"utilizations,omitempty"`
}

// Utilization is the buckets of one resource.
type Utilization struct {
	Type    string   `json:"type"`
	Buckets []Bucket `json:"utilization"`
}

// Bucket is the nodes within a tenth.
type Bucket struct {
	Name  string   `json:"bucketName"`
	Count int      `json:"numOfNodes,omitempty"`
	Nodes []string `json:"nodeNames,omitempty"`
}

// utilizationsOf lists the buckets of the one partition.
func utilizationsOf(nodes view.Nodes) []NodeUtilization {
	answer := NodeUtilization{ClusterID: clusterID, Partition: partitionName}
	tenths := nodes.Tenths()
	for _, name := range slices.Sorted(maps.Keys(tenths)) {
		u := Utilization{Type: name}
		for i, names := range tenths[name] {
			u.Buckets = append(u.Buckets, Bucket{fmt.Sprintf("%d-%d%%", 10*i, 10*i+10), len(names), names})
		}
		answer.Utilizations = append(answer.Utilizations, u)
	}
	return []NodeUtilization{answer}
}
