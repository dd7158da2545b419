package gang

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// wornOut is after how many preemptions a gang runs as if it had asked never to be evicted, if its queue's guarantee could hold it.
// Where all borrowers have been evicted often, the choice of victims alone sets no bound.
const wornOut = 9

// shield makes all waiting members of a gang that goes whole unevictable if one is, since none can go without it.
func (s *Gangs) shield(g *Gang, members []*Member) {
	asks := func(m *Member) bool {
		return m.pod.State() == ledger.Waiting && m.pod.Spec().Unevictable || m.pod.State().Placed() && m.pod.Unevictable()
	}
	g.start.shielded = g.spec != nil && g.declaration().Indivisible && (slices.ContainsFunc(members, asks) || s.isWornOut(g, members))
	for _, m := range members {
		s.ledger.Shield(m.pod, g.start.shielded)
	}
	for _, role := range g.roles {
		for _, lead := range role.standIns {
			s.ledger.Shield(lead.pod, g.start.shielded)
		}
	}
}

// isWornOut reports whether a gang that waits is to be shielded for its wear. If so, it is looked at again when the guarantees change, or
// another pod takes a part of them.
func (s *Gangs) isWornOut(g *Gang, members []*Member) bool {
	seat := g.app.Seat()
	if seat == nil || g.live > 0 || s.wear(g.app) < wornOut {
		return false
	}
	var request resource.Vector
	switch {
	case g.AwaitsTurn():
		for _, role := range g.roles {
			request.AddTimes(s.ledger.Measure(role.declared.Template.Request).Request, role.declared.Min)
		}
	case len(members) < g.declaration().Minimum():
		return false
	default:
		for _, m := range members {
			request.Add(m.pod.Size().Request, 1)
		}
	}
	if !seat.CouldShield(request, s.protectedByChoice) {
		return false
	}
	s.wornOut = slices.DeleteFunc(s.wornOut, func(other *Gang) bool { return other == g || other.phase != Forming })
	s.wornOut = append(s.wornOut, g)
	return true
}

// protectedByChoice is what the unevictable pods of a leaf have, without those that are shielded for their wear. The others may never end.
func (s *Gangs) protectedByChoice(leaf *queue.Queue, pool int, id resource.ID) (sum int64) {
	for _, app := range s.ledger.In(leaf) {
		used := app.Usage().In(queue.Unevictable, pool).At(id)
		if used > 0 && (app.First().Unevictable || s.wear(app) < wornOut) {
			sum = resource.Sum(sum, used)
		}
	}
	return sum
}

// ReconsiderWornOut follows a change of the queues' capacities, or of what unevictable pods leave of them.
func (s *Gangs) ReconsiderWornOut() {
	for _, g := range s.wornOut {
		if len(g.members) > 0 {
			s.list(g)
		}
	}
	s.wornOut = nil
}
