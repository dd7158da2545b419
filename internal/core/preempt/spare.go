package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// spare puts back each unit that the plan can do without, the most harmful first.
func (t *attempt) spare() {
	order := make([]*unit, len(t.units))
	for i := range order {
		order[i] = &t.units[i]
	}
	slices.SortStableFunc(order, func(a, b *unit) int {
		return cmp.Or(compareBools(b.whole != nil, a.whole != nil), b.compare(&a.harm))
	})
	wholes := map[*gang.Gang]resource.Vector{} // what each gang that goes whole is needed for
	for _, u := range order {
		u.takenFor = wholes[u.gang]
		switch {
		case u.takenFor != nil:
		case t.reliedOn(u):
			u.takenFor = u.under.wanted
		default:
			u.takenFor = t.needs(u)
		}
		switch {
		case u.takenFor == nil:
			t.take(u, -1)
		case u.whole != nil && u.gang != nil:
			wholes[u.gang] = u.takenFor
		}
	}
	t.units = slices.DeleteFunc(t.units, func(u unit) bool { return u.takenFor == nil })
}

// needs returns the resources that the plan needs a unit for. If there are none, it leaves the unit put back.
func (t *attempt) needs(u *unit) resource.Vector {
	mark := t.ledger.Mark()
	t.restore(u)
	var lack resource.Vector
	for _, pod := range u.pods() {
		lack.Raise(t.overdraft(pod.Node()))
	}
	if short := t.shortageWith(u); short != nil {
		lack.Raise(short.Lack)
	} else if (lack == nil || len(t.units) > 1) && t.makeWayFor(u) {
		return nil
	}
	t.ledger.Rollback(mark)
	if lack == nil {
		return u.under.wanted // It is in the way of a constraint.
	}
	return lack
}

// shortageWith returns a quota that the gang passes, now that a unit is back, or nil.
func (t *attempt) shortageWith(u *unit) *queue.Shortage {
	for pool := range t.ledger.Tree().Pools {
		if !slices.ContainsFunc(u.stood, func(s ledger.Standing) bool { return s.Pool == pool }) {
			continue
		}
		if short := t.request.Seat.Shortage(&t.request.Ask, nil, nil, pool); short != nil {
			return short
		}
	}
	return nil
}

// overdraft is what a node lacks of the resources that the members there ask for, or nil.
func (t *attempt) overdraft(n *node.Node) (lack resource.Vector) {
	for _, at := range t.onNode[n] {
		if member := t.members[at]; member.Node() == n {
			lack.Raise(n.Free().Overdraft(member.Size().Request, member.Devices()))
		}
	}
	return lack
}

// makeWayFor moves the members that a unit which was put back displaces, to room that
// other victims free. It reports whether the plan then holds. If not, the caller rolls back.
func (t *attempt) makeWayFor(u *unit) bool {
	moved := false
	for _, pod := range u.pods() {
		for _, at := range t.onNode[pod.Node()] {
			if t.overdraft(pod.Node()) == nil {
				break
			}
			member := t.members[at]
			t.ledger.Unbind(member)
			n := t.placer.Find(t.request, t.limits, t.targets[at].Cohort, member)
			if n == nil {
				return false
			}
			t.ledger.Bind(member, n)
			moved = true
		}
	}
	if !t.accepted() {
		return false
	}
	if moved {
		clear(t.onNode)
		for at, member := range t.members {
			t.targets[at].Node = member.Node()
			t.onNode[member.Node()] = append(t.onNode[member.Node()], at)
		}
	}
	return true
}

// accepted reports whether the constraints let each member be where it is, after those before it.
func (t *attempt) accepted() bool {
	if t.request.Fast() {
		return true
	}
	mark := t.ledger.Mark()
	defer t.ledger.Rollback(mark)
	spots := make([]place.Spot, len(t.members))
	for i, member := range t.members {
		spots[i] = place.Spot{Pod: member, Node: member.Node(), Devices: member.Devices()}
		t.ledger.Unbind(member)
	}
	for _, spot := range spots {
		if !t.placer.Accepts(spot) {
			return false
		}
		t.ledger.Bind(spot.Pod, spot.Node, spot.Devices...)
	}
	return true
}
