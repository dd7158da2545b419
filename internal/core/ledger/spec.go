package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// PodSpec is a pod as the cluster describes it. It is not changed once given.
// Its times are in microseconds since 1970.
type PodSpec struct {
	Created int64 // it never changes
	// Submitted is when the pod's workload was created; 0 if that is not known.
	Submitted int64
	Priority  int32

	Driver bool
	// Daemon is set for a DaemonSet's pod. TenantDaemon is set too if that is not one which the administrator trusts.
	Daemon, TenantDaemon bool
	Critical             bool // the cluster needs it, so it is never a victim
	// Unevictable asks that the pod never be preempted. It counts as it is when the pod is given room.
	Unevictable   bool
	Foreign       bool // another scheduler's: it takes room and no quota
	NeverPreempts bool
	OptedOut      bool // of preemption: it is a victim only when no other will do
	// Replaced says that a controller makes a like pod if this one is evicted. Such a pod with GPUs has a Class while it runs too.
	Replaced bool
	// StandIn is set by the core on the records that it makes for members that do
	// not exist yet. Each has its own UID and Name, and the Ref of the spec that
	// it was copied from.
	StandIn bool
	// LoneClaim is set on a foreign record that is no pod: it stands for devices that are allocated, and that no pod on a node has.
	LoneClaim bool
	// Berth is set by the core on a foreign stand-in that keeps room for the replacement of a pod that was moved.
	Berth bool
	// Enforced says that the cluster ends the pod at its MaxRuntime, which else is
	// only its owner's word.
	Enforced bool
	// MaxRuntime is the longest that the pod runs, with the time that it takes to
	// stop; 0 if that is not known.
	MaxRuntime time.Duration
	// TimedLike is that of a stand-in's gang. Only budgets read it.
	TimedLike *PodSpec
	// Endless is set for a pod that never ends by itself, as a Deployment's.
	Endless bool
	// Revision is zero unless the pod is a replica of a Deployment or a StatefulSet.
	Revision Revision
	// Likeness is nil if nothing but its user and its size tells which jobs are like its own.
	Likeness *Likeness
	// Deadline is the time by which the pod will have gone, however late it began; 0 if there
	// is none. It comes with a MaxRuntime, which alone counts while the pod waits.
	Deadline int64
	Class    Class
	// Member is nil for a pod that is in no gang.
	Member *Membership

	// Deleted is set for a bound pod that is terminating: the end of its grace period.
	Deleted int64
	// Node is where the pod is bound, if it is.
	Node string
	// Grant is what allot has recorded on a pod that it has bound, or nil.
	Grant *Grant

	UID, Name, Namespace string
	Submission           Submission
	Request              resource.List
	// Worst is set for a waiting pod that may turn out to take more than its Request, depending on its node. Quotas
	// admit it at that. The step in which it starts ends there, so that it can be described again as it has turned out.
	Worst resource.List
	// PlacedFirst is set for a gang's member that must have its node before others can.
	PlacedFirst bool
	// PicksDevices is set for a waiting pod whose devices the constraints choose. Its Request
	// is then only the least that it needs: it may need more of a node's devices, or certain ones.
	PicksDevices bool
	// Selector has labels that the pod's node must have. It tells which pool the
	// pod is meant for while no node suits it; the constraints enforce it.
	Selector map[string]string
	// Near has the node labels in which the pod must agree with some others. The constraints enforce that too.
	Near []string

	// Began is when a bound pod started. With 0 it is when the engine first saw it placed.
	Began int64
	// Devices are those that have been allocated for a pod, or nil.
	Devices node.Assignment
	// Sharing is nil unless the pod is charged for devices that other pods name too, or waits to join such devices.
	Sharing *Sharing
	// Grace is how long the pod may take to go once it is told to.
	Grace time.Duration

	// Problem says why the pod cannot be scheduled as it is.
	Problem string
	// Ref is the caller's own object, for its constraints and its writers.
	Ref any
}

// Revision is one of the templates that a Deployment or a StatefulSet has had.
type Revision struct {
	Of   string // that object's name
	Hash string
}

// since is the earlier of the creation of the pod and that of its workload.
func (s *PodSpec) since() int64 { return min(s.Created, cmp.Or(s.Submitted, s.Created)) }

// TrustedDaemon reports whether the pod must run on its node whatever the queues say.
func (s *PodSpec) TrustedDaemon() bool { return s.Daemon && !s.TenantDaemon }

// CompareAge is negative if s is older than other. The order is total.
func (s *PodSpec) CompareAge(other *PodSpec) int {
	if s.Created != other.Created {
		return cmp.Compare(s.Created, other.Created)
	}
	if c := strings.Compare(s.Name, other.Name); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(s.Namespace, other.Namespace), strings.Compare(s.UID, other.UID))
}

// Submission is what a pod says of its application. That of the oldest pod holds.
type Submission struct {
	ID, Queue, User string
	Groups          []string // none means that they are to be resolved
}

// Same reports whether two submissions ask for the same.
func (s *Submission) Same(other *Submission) bool {
	return s.ID == other.ID && s.Queue == other.Queue && s.User == other.User && slices.Equal(s.Groups, other.Groups)
}

// Contradicts reports whether a later submission names another user or another queue.
func (s *Submission) Contradicts(later *Submission) bool {
	return s.User != later.User || later.Queue != "" && s.Queue != later.Queue
}

// Class is what makes pods alike to the constraints. With its Size it is a
// pod's shape. The zero Class may run anywhere.
type Class struct {
	// Nodes stands for the constraints and preferences that depend on the node alone.
	Nodes unique.Handle[string]
	// Pinned names the only node that the pod may use, if there is one.
	Pinned string
	// Peers stands for those that depend on other pods, volumes or devices.
	// While it is zero, the pod takes the fast path.
	Peers unique.Handle[string]
}

// AnyNode is the Class of a stand-in of which nothing is known but its size. The constraints are not asked about it.
var AnyNode = Class{Nodes: unique.Make("any node")}

// Fast reports whether the class takes the fast path.
func (c *Class) Fast() bool { return c.Peers == unique.Handle[string]{} }
