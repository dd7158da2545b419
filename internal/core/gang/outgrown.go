package gang

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A member that is larger than what was held for it has precedence only for that. It keeps
// its hold, and a second stand-in waits in the ordinary order for the rest, on the same node.
// The member itself waits in that order too, for room elsewhere. It starts where it first can.

// outgrows reports whether a member asks for more than any that its role has had room for.
func (m *Member) outgrows() bool {
	return !m.leftBehind && !m.pod.Size().Request.FitsIn(m.role.planned)
}

// couldGrowOn reports whether a node, which may be nil, could take a pod once others have gone.
func (s *Gangs) couldGrowOn(p *ledger.Pod, n *node.Node) bool {
	return n != nil && s.MayUse(p, n) && n.Potential().Fits(p.Size().Request)
}

// keepHold has a member that has outgrown its role keep the hold whose node is the nearest to having room for it, if any will do.
func (s *Gangs) keepHold(m *Member) {
	holds := m.role.standIns
	distance := func(hold *Member) float64 { return hold.pod.Node().Free().Distance(m.pod.Size().Request, 1) }
	var best *Member
	for _, hold := range holds[max(0, len(holds)-holdsTried):] {
		if s.couldGrowOn(m.pod, hold.pod.Node()) && (best == nil || distance(hold) < distance(best)) {
			best = hold
		}
	}
	if best != nil {
		s.keep(m, best)
	}
}

// keep takes some holds on one node out of their role, for one member, and adds the stand-in for the rest.
func (s *Gangs) keep(m *Member, holds ...*Member) {
	g, spec := m.gang, m.pod.Spec()
	lacking := slices.Clone(spec.Request)
	for _, hold := range holds {
		hold.role.standIns.Remove(hold, indexInRole)
		hold.keeper = m
		lacking.Add(hold.pod.Spec().Request, -1)
	}
	like := &ledger.PodSpec{
		Request: slices.DeleteFunc(lacking, func(amount resource.Amount) bool { return amount.Value <= 0 }),
		Class:   ledger.Class{Nodes: spec.Class.Nodes, Pinned: holds[0].pod.Node().Name}, Selector: spec.Selector, Ref: spec.Ref,
	}
	rest := s.join(g, s.ledger.StandIn(g.app, g.spec, like), holds[0].role)
	rest.keeper = m
	rest.recount(rest.pod.State())
	m.kept = append([]*Member{rest}, holds...)
	g.start.outgrown = append(g.start.outgrown, m)
}

// startOutgrown starts the members whose rest has found room. It returns false if the window has filled before it was done.
func (s *Gangs) startOutgrown(g *Gang) bool {
	done := true
	hasMoved := func(hold *Member) bool { return hold.pod.State() != ledger.Held }
	g.start.outgrown = slices.DeleteFunc(g.start.outgrown, func(m *Member) bool {
		switch {
		case m.kept == nil:
		case m.pod.State() != ledger.Waiting || slices.ContainsFunc(m.kept[1:], hasMoved):
			s.dropKept(m)
		case m.kept[0].pod.Node() == nil:
		case s.outbox.Full():
			done = false
		default:
			plan := s.takeHolds(m.pod, m.kept...)
			s.dropKept(m)
			s.binder.Bind(plan, g.DeclaredMinimum())
		}
		return m.kept == nil
	})
	return done
}

// dropKept removes the stand-ins that a member keeps, if it has any.
func (s *Gangs) dropKept(m *Member) {
	kept := m.kept
	m.kept = nil
	for _, standIn := range kept {
		s.drop(standIn)
	}
}
