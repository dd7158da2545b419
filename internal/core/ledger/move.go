package ledger

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// move is the one way in which a pod's standing changes.
func (l *Ledger) move(p *Pod, to Standing) {
	from := p.standing
	l.log = append(l.log, Change{p, from})
	p.standing = to

	// The new standing goes on first, so that nothing shared is let go in between.
	reassigned := !slices.Equal(from.Devices, to.Devices)
	if reassigned || from.Size != to.Size || from.Node != to.Node || to.Node != nil && from.stay() != to.stay() {
		l.bookRoom(&to, 1)
		l.bookRoom(&from, -1)
	}
	same := from.sameInApplication(&to)
	if !same {
		to.bookApplication(1)
		from.bookApplication(-1)
	}
	if !same || from.Seat != to.Seat {
		to.bookSeat(1)
		from.bookSeat(-1)
	}
	if l.tree.Budgeted() {
		to.bookBudgets(1)
		from.bookBudgets(-1)
	}
	l.relistByState(p, &from)
	l.relistByOwner(p, &from)

	if from.Node != to.Node || from.remnant != to.remnant || to.Node != nil && from.Spec != to.Spec {
		l.mirror.Moved(to.Spec, to.nodeName())
	}
	if to.Node != nil && from.Node == to.Node && from.Spec != to.Spec {
		l.nodes.Touch(to.Node)
	}
	if reassigned {
		l.mirror.Assigned(to.Spec, to.Devices)
	}
	if to.State >= Running {
		p.refusedBy = ""
	}
	if from.App != nil && from.App != to.App {
		from.App.settle()
	}
	if to.App != nil {
		to.App.ran = to.App.ran || to.State >= Running
		to.App.settle()
	}
}

// relistByState keeps the pod in the lists that its state and its end imply.
func (l *Ledger) relistByState(p *Pod, from *Standing) {
	to := &p.standing
	switch {
	case from.State == Gone && to.State != Gone:
		l.byUID[to.Spec.UID] = p
		l.pods.Add(p, indexInAll)
		l.counts.StandIns += oneIf(to.Spec.StandIn)
	case from.State != Gone && to.State == Gone:
		delete(l.byUID, to.Spec.UID)
		l.pods.Remove(p, indexInAll)
		l.slots.removed = append(l.slots.removed, p)
		l.counts.StandIns -= oneIf(to.Spec.StandIn)
	}
	l.counts.Held += oneIf(to.State == Held) - oneIf(from.State == Held)
	switch {
	case from.State != Leaving && to.State == Leaving:
		l.leaving.Add(p, indexInLeaving)
	case from.State == Leaving && to.State != Leaving:
		l.leaving.Remove(p, indexInLeaving)
	}
	switch to.Likely {
	case from.Likely:
	case 0:
		l.ends.Remove(&p.ending)
	default:
		l.ends.Put(&p.ending, p, order.Lead{First: order.OfInt(to.Likely)}, &order.Summary{})
	}
}

// relistByOwner keeps the pod in the lists of its application and its node.
func (l *Ledger) relistByOwner(p *Pod, from *Standing) {
	to := &p.standing
	if from.App != to.App {
		if from.App != nil {
			from.App.pods.Remove(p, indexInApplication)
		}
		if to.App != nil {
			to.App.pods.Add(p, indexInApplication)
		}
	}
	if from.Node != to.Node {
		if from.Node != nil {
			l.onNode[from.Node.Slot].Remove(p, indexOnNode)
		}
		if to.Node != nil {
			for len(l.onNode) <= to.Node.Slot {
				l.onNode = append(l.onNode, nil)
			}
			l.onNode[to.Node.Slot].Add(p, indexOnNode)
		}
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (l *Ledger) bookRoom(s *Standing, sign int64) {
	if s.Size != nil {
		l.countSize(s.Size, sign)
	}
	if s.Node == nil {
		return
	}
	l.counts.Placed += int(sign)
	l.nodes.Book(s.Node, s.Size.Request, s.Devices, s.stay(), sign)
	if sign < 0 && s.Seat == nil {
		l.tree.RoomFreed()
	}
}

func (s *Standing) bookApplication(sign int64) {
	a := s.App
	if a == nil || s.State == Away {
		return
	}
	if !s.State.Placed() {
		a.priorities.Add(s.Spec.Priority, sign)
		a.usage.Book(queue.Pending, s.Pool, s.Size.Request, sign)
		return
	}
	a.placed += int(sign)
	a.held += int(sign) * oneIf(s.State == Held)
	a.usage.Book(queue.Used, s.Pool, s.Size.Request, sign)
	for kind := range s.parts {
		a.usage.Book(kind, s.Pool, s.Size.Request, sign)
	}
}

func (s *Standing) bookSeat(sign int64) {
	if s.Seat == nil || s.State == Away {
		return
	}
	if !s.State.Placed() {
		s.Seat.Wait(s.Pool, s.Size.Request, s.Spec.Priority, sign)
		return
	}
	s.Seat.Use(s.Pool, s.Size.Request, s.Spec.Driver, sign)
	for kind := range s.parts {
		s.Seat.Note(kind, s.Pool, s.Size.Request, sign)
	}
}

func (s *Standing) bookBudgets(sign int64) {
	switch {
	case s.Seat == nil:
	case s.State == Held:
		s.Seat.Hold(s.Size.List, s.Spec.budgetRuntimeIn(s.Seat), sign)
	case s.State.Placed():
		s.Seat.Spend(s.Size.List, s.bound(), s.End, sign)
	}
}
