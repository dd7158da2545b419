package gang

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// holdsTried is the most holds that one member looks at.
const holdsTried = 64

// MayUse is the one check of whether room on a node is any good to a pod, whatever else runs
// there: the node is there, takes the pod, and is in a pool and a domain that the pod may use.
func (s *Gangs) MayUse(p *ledger.Pod, n *node.Node) bool {
	if n.Spec == nil || p.Seat() == nil || s.placer.Refusal(p.Spec(), n) != "" {
		return false
	}
	if p.Seat().Pools(&queue.Ask{Daemon: p.Spec().Daemon})&(1<<n.Pool) == 0 {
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
		if p.State() != ledger.Held {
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
	m.recount(standIn.State())
}

// Drop removes a stand-in, whether or not it has become a member.
func (s *Gangs) Drop(standIn *ledger.Pod) {
	s.Leave(standIn)
	s.ledger.Remove(standIn)
}

func (s *Gangs) drop(m *Member) { s.Drop(m.pod) }

func (s *Gangs) dropStandIns(g *Gang) {
	for _, role := range g.roles {
		for len(role.standIns) > 0 {
			s.drop(role.standIns[len(role.standIns)-1])
		}
	}
}

// Forfeit removes a hold that another gang has taken. None is made in its stead, and a member that comes for it takes its turn.
func (s *Gangs) Forfeit(standIn *ledger.Pod) {
	role := s.members[standIn].role
	role.taken++
	role.ran++
	s.Drop(standIn)
}

// relieve has a member that has come to count take over from a stand-in. If no
// hold will do for it, it gives one up and goes before all other work.
func (s *Gangs) relieve(m *Member) {
	p, role := m.pod, m.role
	if p.State() == ledger.Waiting && p.Seat() != nil && p.App().Hindrance() == nil {
		for i := range min(len(role.standIns), holdsTried) {
			hold := role.standIns[len(role.standIns)-1-i]
			if plan := s.takeHold(p, hold.pod); plan != nil {
				s.drop(hold)
				s.binder.Bind(plan)
				return
			}
		}
	}
	if role.vacancies() < 0 {
		useless := slices.IndexFunc(role.standIns, func(hold *Member) bool { return hold.pod.Node() == nil || hold.pod.Node() == p.Node() })
		s.drop(role.standIns[max(useless, 0)])
	}
	if p.State() == ledger.Waiting {
		m.urgent = true
		s.backlog.File(p)
	}
}

// takeHold books a pod in place of a hold, which it leaves lifted. It returns nil if the hold will not do.
func (s *Gangs) takeHold(p, hold *ledger.Pod) place.Plan {
	n, request := hold.Node(), p.Size().Request
	if n == nil || p.Size().Unknown || p.RefusedBy() == n.Name || !s.MayUse(p, n) || !n.Free().With(hold.Size().Request).Fits(request) {
		return nil
	}
	mark := s.ledger.Mark()
	s.ledger.Lift(hold)
	var plan place.Plan
	if request.FitsIn(hold.Size().Request) || p.Seat().Admit(&queue.Ask{Request: request, Urgent: true}, nil, nil).Pools&(1<<n.Pool) != 0 {
		plan = s.placer.PlaceAt(place.Spot{Pod: p, Node: n})
	}
	if plan == nil {
		s.ledger.Rollback(mark)
	}
	return plan
}
