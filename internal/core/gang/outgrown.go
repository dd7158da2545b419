package gang

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A member that is larger than what was held for it has precedence only for that. It keeps
// its hold, and a second stand-in waits in the ordinary order for the rest, on the same node.
// The member itself waits in that order too, for room elsewhere. It starts where it first can.

// outgrows reports whether a member asks for more than any that its role has had room for.
func (m *Member) outgrows() bool {
	return !m.leftBehind && !m.pod.Size().Request.FitsIn(m.role.planned)
}

// keepHold has a member that has outgrown its role keep one of the holds, if any is on a node that could take it.
func (s *Gangs) keepHold(m *Member) {
	p, holds := m.pod, m.role.standIns
	if p.Seat() == nil {
		return
	}
	request := p.Size().Request
	var best *Member
	for _, hold := range holds[max(0, len(holds)-holdsTried):] {
		n := hold.pod.Node()
		if n == nil || !s.MayUse(p, n) || !n.Potential().Fits(request) {
			continue
		}
		if best == nil || n.Free().Distance(request, 1) < best.pod.Node().Free().Distance(request, 1) {
			best = hold
		}
	}
	if best == nil {
		return
	}
	g := m.gang
	m.role.standIns.Remove(best, indexInRole)
	rest := s.join(g, s.ledger.StandIn(g.app, g.spec, restOf(p.Spec(), best.pod)), m.role)
	rest.recount(rest.pod.State())
	best.keeper = m
	rest.keeper = m
	m.kept = []*Member{best, rest}
	g.start.outgrown = append(g.start.outgrown, m)
}

// restOf describes what a pod needs beside a hold.
func restOf(pod *ledger.PodSpec, hold *ledger.Pod) *ledger.PodSpec {
	rest := slices.Clone(pod.Request)
	rest.Add(hold.Spec().Request, -1)
	return &ledger.PodSpec{
		Request: slices.DeleteFunc(rest, func(amount resource.Amount) bool { return amount.Value <= 0 }),
		Class:   ledger.Class{Nodes: pod.Class.Nodes, Pinned: hold.Node().Name}, Selector: pod.Selector, Ref: pod.Ref,
	}
}

// startOutgrown starts the members whose rest has found room. It returns false if the window has filled before it was done.
func (s *Gangs) startOutgrown(g *Gang) bool {
	done := true
	g.start.outgrown = slices.DeleteFunc(g.start.outgrown, func(m *Member) bool {
		switch {
		case m.kept == nil:
		case m.pod.State() != ledger.Waiting || m.kept[0].pod.Node() == nil:
			s.dropKept(m)
		case m.kept[1].pod.Node() == nil:
		case s.outbox.Full():
			done = false
		default:
			plan := s.takeHolds(m.pod, m.kept...)
			s.dropKept(m)
			s.binder.Bind(plan, true)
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
