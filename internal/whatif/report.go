package whatif

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

// Report is the difference that a change makes. Its JSON is a promise. Before
// means at the horizon without the change, and After at the horizon with it.
type Report struct {
	Taken          time.Time `json:"taken"`
	HorizonSeconds float64   `json:"horizonSeconds"`

	Queues       []QueueChange       `json:"queues"`
	Capacities   []CapacityChange    `json:"capacities"`
	Applications []ApplicationChange `json:"applications"`
	Pods         []PodChange         `json:"pods"`
	// Regardless are the pods that start, fail or are evicted with the change and without.
	Regardless []PodChange `json:"regardless"`
	// Starts has the submitted applications that would not start at once.
	Starts []Start  `json:"starts"`
	Notes  []string `json:"notes"`
}

// ApplicationChange is an application to which the new rules give another queue, or none.
type ApplicationChange struct {
	Namespace string    `json:"namespace"`
	ID        string    `json:"id"`
	User      string    `json:"user"`
	Before    Placement `json:"before"`
	After     Placement `json:"after"`
	// AtOnce is false if it keeps its queue until it is submitted again.
	AtOnce bool `json:"atOnce"`
}

// Placement is an application's queue, or why it has none.
type Placement struct {
	Queue   string `json:"queue,omitempty"`
	Refused bool   `json:"refused,omitempty"`
	Message string `json:"message,omitempty"`
}

// PodChange is a pod with and without the change.
type PodChange struct {
	Namespace   string   `json:"namespace"`
	Name        string   `json:"name"`
	Application string   `json:"application,omitempty"`
	Queue       string   `json:"queue,omitempty"`
	Before      PodState `json:"before"`
	After       PodState `json:"after"`
}

// PodState is what becomes of a pod.
type PodState struct {
	State scheduler.Course `json:"state"`
	Node  string           `json:"node,omitempty"`
	// Seconds is how long after the snapshot it starts, fails or is evicted.
	Seconds float64 `json:"seconds,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Message string  `json:"message,omitempty"`
}

// The states that no decision leads to.
const (
	Running scheduler.Course = "running" // it goes on as it is
	Absent  scheduler.Course = "absent"  // it has not been submitted
	Lost    scheduler.Course = "lost"    // it goes with its node, and nothing makes it again
)

type application struct{ namespace, id string }

type placement struct {
	Placement
	user string
}

// notePlacements records where the applications that are under way stand.
func (o *outcome) notePlacements(engine inspect.Inspector) {
	for _, app := range engine.Copy().Applications {
		p := placement{Placement{Queue: app.Queue}, app.User}
		if why := app.Hindrance; why != nil && why.Kind == reason.ApplicationRefused {
			p.Refused = true
			p.Message = why.String()
		} else if p.Queue == queue.RecoveryPath {
			p.Refused = true
			p.Message = "No queue takes the application. Its running pods stay, and count in " + queue.RecoveryPath + "."
		}
		o.applications[application{app.Namespace, app.ID}] = p
	}
}

func applicationOf(pod *ledger.PodSpec) application {
	if pod.Grant != nil {
		return application{pod.Namespace, pod.Grant.Application}
	}
	return application{pod.Namespace, pod.Submission.ID}
}

func (p Placement) same(other Placement) bool {
	return p.Refused == other.Refused && (p.Refused || p.Queue == other.Queue)
}

func (a *asking) report(before, after, afresh *outcome) *Report {
	r := &Report{
		Taken: a.now, HorizonSeconds: a.Horizon.Seconds(), Notes: append([]string{}, a.notes...),
		Applications: []ApplicationChange{}, Pods: []PodChange{}, Regardless: []PodChange{}, Starts: append([]Start{}, after.starts...),
	}
	r.Queues, r.Capacities = compareQueues(before.queues, after.queues)
	for key, was := range before.applications {
		change := ApplicationChange{Namespace: key.namespace, ID: key.id, User: was.user, Before: was.Placement}
		if now, ok := after.applications[key]; ok && !now.same(was.Placement) {
			change.After = now.Placement
			change.AtOnce = true
		} else if next, ok := afresh.applications[key]; ok && !next.same(was.Placement) {
			change.After = next.Placement
		} else {
			continue
		}
		r.Applications = append(r.Applications, change)
	}
	slices.SortFunc(r.Applications, func(a, b ApplicationChange) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID))
	})
	for _, change := range a.comparePods(before, after) {
		was := change.Before
		is := change.After
		if was.State != is.State || is.State == scheduler.Waits && was.Reason != is.Reason {
			r.Pods = append(r.Pods, change)
		} else if is.State != scheduler.Waits {
			r.Regardless = append(r.Regardless, change)
		}
	}
	return r
}

// comparePods returns each pod that does not simply run on in both outcomes, by namespace and name.
func (a *asking) comparePods(before, after *outcome) []PodChange {
	specs := map[string]*ledger.PodSpec{}
	translator := translate.New(a.SchedulerNames, a.Grouping)
	for uid, pod := range a.displaced {
		if spec := translator.Pod(pod); spec != nil {
			specs[uid] = spec
		}
	}
	for _, o := range []*outcome{before, after} {
		for uid, fate := range o.fates {
			specs[uid] = cmp.Or(specs[uid], fate.Pod)
		}
	}
	var changes []PodChange
	for _, uid := range slices.Sorted(maps.Keys(specs)) {
		spec := specs[uid]
		key := applicationOf(spec)
		change := PodChange{
			Namespace: spec.Namespace, Name: spec.Name, Application: key.id,
			Queue:  cmp.Or(after.applications[key].Queue, before.applications[key].Queue),
			Before: a.stateOf(spec, before.fates[uid]), After: a.stateOf(spec, after.fates[uid]),
		}
		if strings.HasPrefix(uid, madePrefix) {
			change.Before = PodState{State: Absent}
		} else if a.displaced[uid] != nil && after.fates[uid] == nil {
			change.After = PodState{State: Lost, Node: spec.Node, Message: "Its node is removed, and no controller makes it again."}
		}
		changes = append(changes, change)
	}
	slices.SortStableFunc(changes, func(a, b PodChange) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return changes
}

func (a *asking) stateOf(spec *ledger.PodSpec, fate *scheduler.Fate) PodState {
	if fate == nil {
		return PodState{State: Running, Node: spec.Node}
	}
	state := PodState{State: fate.Course, Node: fate.Node}
	if fate.Course != scheduler.Waits {
		state.Seconds = fate.At.Sub(a.now).Round(time.Second).Seconds()
	}
	if fate.Why != nil {
		state.Reason = string(fate.Why.Kind)
		state.Message = fate.Why.String()
	}
	return state
}
