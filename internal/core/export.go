package core

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// State is the cluster as an engine knows it, with all that the engine has decided taken as done.
// It points only at what never changes, so it may be kept, and used on any goroutine.
type State struct {
	Time   time.Time
	Config *queue.Config
	Events []Event
}

// Export returns the engine's state.
func (e *Engine) Export() *State {
	s := &State{Time: e.timers.Now(), Config: e.ledger.Config()}
	s.add(Controlled{e.applications.Controls()})
	for n := range e.ledger.Nodes().All() {
		if n.Spec != nil {
			s.add(NodeSet{n.Spec})
		}
	}
	for _, namespace := range e.applications.Namespaces() {
		s.add(NamespaceSet{namespace})
	}
	e.gangs.ResourceQuotas(func(namespace string, left resource.List) { s.add(ResourceQuotaSet{namespace, left}) })
	for _, budget := range e.evictor.Budgets() {
		s.add(DisruptionBudgetSet{budget})
	}
	for _, nomination := range e.nominees.Held() {
		s.add(Nominated(nomination))
	}
	for _, spec := range e.gangs.Standing() {
		s.add(GangSet{spec})
	}
	for _, p := range e.ledger.Pods() {
		if !p.Spec().StandIn {
			s.add(PodSet{e.exportPod(p)})
		}
	}
	s.add(SpendingRecalled{e.ledger.Tree().Spending()})
	return s
}

func (s *State) add(event Event) { s.Events = append(s.Events, event) }

// exportPod describes a pod as the cluster will, once it has carried out what was decided about it.
func (e *Engine) exportPod(p *ledger.Pod) *ledger.PodSpec {
	spec := *p.Spec()
	if app := p.App(); app != nil && len(app.Groups()) > 0 {
		spec.Submission.Groups = app.Groups()
	}
	if m := e.gangs.MemberOf(p); m != nil && m.Gang().Phase() >= gang.Formed {
		spec.Member = new(*spec.Member)
		spec.Member.Formed = true
	}
	if p.State() < ledger.Binding {
		return &spec
	}
	spec.Node = p.Node().Name
	spec.Devices = p.Devices()
	spec.Began = p.Began()
	if p.State() == ledger.Leaving {
		spec.Deleted = cmp.Or(p.End(), e.ledger.Now())
	}
	if p.Seat() != nil {
		member := e.binder.Describe(p)
		spec.Grant = new(member.Grant())
	}
	return &spec
}

// Engine returns a new engine that goes on from the state. As after a restart, it works
// out holds, reservations and plans of preemption anew, and has forgotten decayed usage.
func (s *State) Engine(constraints place.Constraints) *Engine {
	e := New(s.Config, constraints)
	e.Apply(s.Time, s.Events...)
	return e
}
