package inspect

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Pod is a pod, or with Spec.StandIn a member that does not exist yet.
type Pod struct {
	Spec *ledger.PodSpec
	// Application is an ID. It is empty for a foreign pod, and for one that cannot be scheduled as it is.
	Application string
	Queue, Node string
	Devices     node.Assignment
	Role        string
	State       ledger.State
	Since       time.Time      // when it was given room
	Reason      *reason.Reason // nil unless it waits and has been told why
	Lent        bool           // it is on loan from a reservation
	Unevictable bool
	First       bool // it defines its application
	// Unmade is set on the one stand-in that speaks for a workload that waits without pods, and counts the pods that it will make.
	Unmade int
}

// Waits reports whether the pod is yet to be given to a node by this scheduler.
func (p *Pod) Waits() bool { return waits(p.State) && !p.Nominated() }

// Nominated reports whether this is room that is kept for another scheduler's pod.
func (p *Pod) Nominated() bool { return p.Spec.Foreign && p.State == ledger.Held }

func waits(state ledger.State) bool { return state == ledger.Waiting || state == ledger.Held }

func (i Inspector) copyPod(p *ledger.Pod) Pod {
	copied := Pod{Spec: p.Spec(), State: p.State(), Lent: i.reservations.Lent(p), Unevictable: p.Unevictable()}
	if app := p.App(); app != nil {
		copied.Application = app.ID()
		copied.First = app.First().UID == p.Spec().UID
	}
	if p.Seat() != nil {
		copied.Queue = p.Seat().Leaf.Path
	}
	if p.Node() != nil {
		copied.Node = p.Node().Name
		copied.Devices = p.Devices()
		copied.Since = time.UnixMicro(p.Began())
	}
	if m := i.gangs.MemberOf(p); m != nil && m.Role() != nil {
		copied.Role = m.Role().Declared().Name
	}
	copied.Unmade = i.unmade(p)
	if copied.Waits() {
		copied.Reason = i.explainer.Told(p)
	}
	return copied
}

func (i Inspector) unmade(p *ledger.Pod) int {
	if g := i.gangs.LedBy(p); g != nil {
		return g.Unmade()
	}
	return 0
}

// Count is the number of pods that this stands for.
func (p *Pod) Count() int { return max(p.Unmade, 1) }

// Pod returns a pod, if the engine knows it.
func (i Inspector) Pod(uid string) (Pod, bool) {
	p := i.ledger.Pod(uid)
	if p == nil {
		return Pod{}, false
	}
	return i.copyPod(p), true
}

// Nominee returns another scheduler's pod, if room is kept for it.
func (i Inspector) Nominee(uid string) (Pod, bool) {
	for _, n := range i.nominees.Held() {
		if n.Pod.UID == uid {
			return Pod{Spec: n.Pod, Node: n.Node, State: ledger.Held}, true
		}
	}
	return Pod{}, false
}

// cursorOverPods keeps the slice that it is given.
func (i Inspector) cursorOverPods(pods []*ledger.Pod) *Cursor[Pod] {
	return cursorOver(pods, func(p *ledger.Pod, visit func(Pod)) int {
		if p.State() != ledger.Gone {
			visit(i.copyPod(p))
		}
		return 1
	})
}

// Pods has every pod and stand-in.
func (i Inspector) Pods() *Cursor[Pod] { return i.cursorOverPods(slices.Clone(i.ledger.Pods())) }

// PodsOf has those of an application, unless that has ended.
func (i Inspector) PodsOf(app *Application) *Cursor[Pod] {
	record := i.ledger.Application(app.Namespace, app.ID)
	if record == nil || record.Serial() != app.Serial {
		return i.cursorOverPods(nil)
	}
	return i.cursorOverPods(slices.Clone(record.Pods()))
}

// PodsOn has those on a node.
func (i Inspector) PodsOn(name string) *Cursor[Pod] {
	n := i.ledger.Nodes().Lookup(name)
	if n == nil {
		return i.cursorOverPods(nil)
	}
	return i.cursorOverPods(slices.Clone(i.ledger.On(n)))
}

// PodsInNamespace has those of a namespace that are not foreign.
func (i Inspector) PodsInNamespace(namespace string) *Cursor[Pod] {
	var pods []*ledger.Pod
	for p := range i.backlog.Aside() {
		if p.App() == nil && p.Spec().Namespace == namespace {
			pods = append(pods, p)
		}
	}
	for _, app := range i.ledger.Applications() {
		if app.Namespace() == namespace {
			pods = append(pods, app.Pods()...)
		}
	}
	return i.cursorOverPods(pods)
}

// PodsInLeaf has those of a queue's own applications.
func (i Inspector) PodsInLeaf(path string) *Cursor[Pod] {
	var pods []*ledger.Pod
	for _, app := range i.ledger.In(i.ledger.Tree().Lookup(path)) {
		pods = append(pods, app.Pods()...)
	}
	return i.cursorOverPods(pods)
}

// Unbound returns the real pods that the cluster is not known to have bound.
func (i Inspector) Unbound() []*ledger.PodSpec {
	var unbound []*ledger.PodSpec
	for _, p := range i.ledger.Pods() {
		if p.State() <= ledger.Binding && !p.Spec().StandIn {
			unbound = append(unbound, p.Spec())
		}
	}
	return unbound
}
