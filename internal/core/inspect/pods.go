package inspect

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Pod is a pod, or with Spec.StandIn a member that does not exist yet.
type Pod struct {
	Spec *ledger.PodSpec
	Size *ledger.Size
	// Application is an ID. It is empty for a foreign pod, and for one that cannot be scheduled as it is.
	Application string
	Queue, Node string
	Devices     node.Assignment
	// Pool is that of its node, or while it waits the one that it would go to first.
	Pool int
	// Began is when it was given room, End when it will have gone, and Likely when it is expected to.
	// Each is in microseconds, and 0 if it is not known.
	Began, End, Likely int64
	Reason             *reason.Reason // nil unless it waits and has been told why
	State              ledger.State
	Lent               bool // it is on loan from a reservation
	Unevictable        bool
	First              bool // it defines its application

	// The rest is set only in a Copy.

	// Wait is nil unless the pod has no room, or has been promised that of its victims.
	Wait *Wait
	Gang *Gang // nil unless it is in one that is declared
	Role string
	// Unmade is set on a stand-in for a workload that waits without pods, and counts those that it will make in one role.
	Unmade int
}

// Waits reports whether the pod cannot start yet.
func (p *Pod) Waits() bool { return p.Wait != nil }

// Promised reports whether the pod has been given room that its victims are yet to leave.
func (p *Pod) Promised() bool { return p.Waits() && p.State == ledger.Held }

// Nominated reports whether this is room that is kept for another scheduler's pod.
func (p *Pod) Nominated() bool { return p.Spec.Foreign && p.State == ledger.Held && !p.Spec.Berth }

// Count is the number of pods that this stands for.
func (p *Pod) Count() int { return max(p.Unmade, 1) }

// fill sets what the record itself says. A Copy calls it for every pod, so it reads little else.
func (i Inspector) fill(copied *Pod, p *ledger.Pod) {
	copied.Spec = p.Spec()
	copied.Size = p.Size()
	copied.State = p.State()
	copied.Pool = p.Pool()
	copied.Unevictable = p.Unevictable()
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
		copied.Began = p.Began()
		copied.End = p.End()
		copied.Likely = p.Likely()
		copied.Lent = i.reservations.Lent(p)
	}
}

func (i Inspector) copyPod(p *ledger.Pod) (copied Pod) {
	i.fill(&copied, p)
	if p.State() <= ledger.Held && !p.Spec().Foreign {
		copied.Reason = i.explainer.Told(p)
	}
	return copied
}

// Pod returns a pod, if the engine knows it.
func (i Inspector) Pod(uid string) (Pod, bool) {
	p := i.ledger.Pod(uid)
	if p == nil {
		return Pod{}, false
	}
	return i.copyPod(p), true
}

// Promised returns the pods and stand-ins that wait for their victims.
func (i Inspector) Promised() (pods []Pod) {
	for p := range i.reclaimer.Awaiting() {
		pods = append(pods, i.copyPod(p))
	}
	return pods
}

// Pods has every pod and stand-in.
func (i Inspector) Pods() *Cursor { return &Cursor{i, slices.Clone(i.ledger.Pods())} }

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
