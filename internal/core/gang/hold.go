package gang

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// holdsTried is the most holds that one member looks at.
const holdsTried = 64

// MayUse is the one check of whether room on a node is any good to a pod, whatever else runs
// there: the node is there, takes the pod, is not set aside, and is in a pool and a domain that the pod may use.
func (s *Gangs) MayUse(p *ledger.Pod, n *node.Node) bool {
	if n.Spec == nil || p.Seat() == nil || s.placer.Refusal(p.Spec(), n) != "" || s.placer.Shuts(p, n) {
		return false
	}
	if p.Seat().Pools(&queue.Ask{Daemon: p.Spec().TrustedDaemon()})&(1<<n.Pool) == 0 {
		return false
	}
	m := s.MemberOf(p)
	return m == nil || m.gang.start.domain.Has(n)
}

// CheckHolds follows a change of a node, or its removal. It gives up the room that is held
// there and has become useless, so that other room is sought.
func (s *Gangs) CheckHolds(n *node.Node) {
	if s.ledger.Counts().Held == 0 || s.ledger.Nodes().Lookup(n.Name) != n {
		return
	}
	for _, p := range slices.Clone(s.ledger.On(n)) {
		if p.State() != ledger.Held || p.Spec().Foreign {
			continue
		}
		request := p.Size().Request
		if !s.MayUse(p, n) || !n.Soon().With(request).Fits(request) {
			s.ledger.Unbind(p)
		}
	}
}

// enlist makes a stand-in a member.
func (s *Gangs) enlist(g *Gang, standIn *ledger.Pod, role *Role) {
	m := s.join(g, standIn, role)
	m.urgent = true
	role.standIns.Add(m, indexInRole)
	role.planned.Raise(standIn.Size().Request)
	m.recount(standIn.State())
	s.countStandIn(m, 1)
}

// Drop removes a stand-in, whether or not it has become a member.
func (s *Gangs) Drop(standIn *ledger.Pod) {
	if m := s.members.Get(standIn); m != nil {
		s.leave(m)
	}
	s.ledger.Remove(standIn)
}

func (s *Gangs) drop(m *Member) { s.Drop(m.pod) }

func (s *Gangs) dropStandIns(g *Gang) {
	s.wishFor(g, nil)
	for _, m := range g.start.outgrown {
		s.dropKept(m)
	}
	g.start.outgrown = nil
	g.start.amount = nil
	s.dropRoleStandIns(g)
}

// dropRoleStandIns removes the stand-ins that no member keeps.
func (s *Gangs) dropRoleStandIns(g *Gang) {
	for _, role := range g.roles {
		for len(role.standIns) > 0 {
			s.drop(role.standIns[len(role.standIns)-1])
		}
	}
}

// Forfeit removes a hold that another gang has taken. None is made in its stead, and a member that comes for it takes its turn.
// A gang that has no member on a node then loses the rest of its holds too.
func (s *Gangs) Forfeit(standIn *ledger.Pod) {
	m := s.members.Get(standIn)
	if m == nil {
		return // It has gone with the other stand-in of its keeper.
	}
	m.gang.start.forfeited = true
	switch {
	case m.keeper != nil:
		s.dropKept(m.keeper)
	case m.role == m.gang.amountOf():
		m.gang.start.amount = remainder(m.gang.start.amount, m)
		s.Drop(standIn)
	default:
		m.role.taken++
		m.role.ran++
		s.Drop(standIn)
	}
}

// relieve has a member that has come to count take over from a stand-in. If no hold will do for
// it, it gives one up and goes before all other work, unless it is larger than what was held.
func (s *Gangs) relieve(m *Member) {
	p, role := m.pod, m.role
	waits := p.State() == ledger.Waiting
	switch {
	case !waits || p.App().Hindrance() != nil:
	case m.outgrows():
		s.keepHold(m)
	case s.takeAnyHold(m):
		return
	}
	if role.vacancies() < 0 {
		useless := slices.IndexFunc(role.standIns, func(hold *Member) bool { return hold.pod.Node() == nil || hold.pod.Node() == p.Node() })
		s.drop(role.standIns[max(useless, 0)])
	}
	if waits && !m.outgrows() {
		m.urgent = true
		s.backlog.File(p)
	}
}

// takeAnyHold starts a member on one of its role's holds, and reports whether any would do.
func (s *Gangs) takeAnyHold(m *Member) bool {
	holds := m.role.standIns
	for _, hold := range slices.Backward(holds[max(0, len(holds)-holdsTried):]) {
		if plan := s.takeHolds(m.pod, hold); plan != nil {
			s.drop(hold)
			s.binder.Bind(plan, m.gang.DeclaredMinimum())
			return true
		}
	}
	return false
}

// takeHolds books a pod in place of some holds on one node, which it leaves lifted. It returns nil if they will not do.
func (s *Gangs) takeHolds(p *ledger.Pod, holds ...*Member) place.Plan {
	n, request := holds[0].pod.Node(), p.Size().Request
	if n == nil || p.Size().Unknown || p.RefusedBy() == n.Name || !s.MayUse(p, n) {
		return nil
	}
	var held resource.Vector
	for _, hold := range holds {
		held.Add(hold.pod.Size().Request, 1)
	}
	if !n.Free().With(held).Fits(request) {
		return nil
	}
	paid := s.placer.WorstOf(p.Spec(), p.Size()).FitsIn(held) && (!p.Unevictable() || holds[0].pod.Unevictable())
	mark := s.ledger.Mark()
	for _, hold := range holds {
		s.ledger.Lift(hold.pod)
	}
	var plan place.Plan
	if paid || p.Seat().Admit(s.askOf(p), nil, nil).Pools&(1<<n.Pool) != 0 {
		plan = s.placer.PlaceAt(place.Spot{Pod: p, Node: n})
	}
	if plan == nil {
		s.ledger.Rollback(mark)
	}
	return plan
}

// addHold adds a stand-in to a gang that has started, and gives it room on a node if it can. The node may be nil.
func (s *Gangs) addHold(g *Gang, role *Role, like *ledger.PodSpec, n *node.Node) {
	standIn := s.ledger.StandIn(g.app, g.spec, like)
	s.enlist(g, standIn, role)
	request := standIn.Size().Request
	if n == nil || standIn.Size().Unknown || !s.MayUse(standIn, n) || !n.Free().Fits(request) {
		return
	}
	if standIn.Seat().Admit(s.askOf(standIn), nil, nil).Pools&(1<<n.Pool) != 0 {
		s.placer.PlaceAt(place.Spot{Pod: standIn, Node: n})
	}
}

// askOf is what a member that completes its gang wants of its seat.
func (s *Gangs) askOf(p *ledger.Pod) *queue.Ask {
	ask := &queue.Ask{Request: s.placer.WorstOf(p.Spec(), p.Size()), Urgent: true}
	if p.Unevictable() {
		ask.Unevictable = ask.Request
	}
	return ask
}
