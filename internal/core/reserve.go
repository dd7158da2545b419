package core

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// A promise is worked out again after each change that may bring it forward,
// unless that has cost more than the changes pay for. Then it waits for a second.
// Changes pay far less while no end is known, since there is no start to bring forward.
const (
	freeForesight = 512
	paidPerChange = 64
	foresightWait = time.Second
)

// reserving is the engine's part in the reservation.
type reserving struct {
	changes, cost int  // since, and of, the last look ahead
	due           bool // it is to be worked out again whatever that costs
	review        *order.Timer

	// expiry ends a run of reservations with no known start in which no gang has
	// started. Then there is none such until rested.
	expiry *order.Timer
	rested time.Time

	version    uint64 // of the nodes, when the lines that have passed were last reconsidered
	reconsider *order.Timer
}

// reserve gives the contender its reservation before later work, which may be
// none, is tried. It reports whether that may have changed what is to be tried next.
func (e *Engine) reserve(next *backlog.Line) bool {
	if next != nil && (!next.Request().Ask.Behind || !e.placer.MayFit(next.Request())) {
		return false
	}
	s, first, current := &e.reserving, e.backlog.Contender(), e.placer.Reservation
	e.watchPassed()
	switch {
	case first == nil:
		e.timers.Cancel(s.expiry)
		s.due = false
		return e.promise(nil)
	case first.Admit() != first.Verdict():
		e.backlog.Wake(first)
		return true
	case first.Verdict().Pools == 0:
		// Its quota has been lent. The promise stands until it is due, or cannot be kept.
		if e.placer.Awaits(first.Request()) && !e.ledger.Nodes.Breached() {
			return false
		}
		if current.For(first.Request()) {
			e.evictOverrunners(first.Request())
		}
		e.backlog.Wake(first)
		e.promise(nil)
		return true
	case current == nil:
	case !current.For(first.Request()):
		return e.promise(nil)
	case s.due || e.ledger.Nodes.Breached():
	case s.changes == 0:
		return false
	case s.cost > freeForesight+paidPerChange*s.changes, s.cost > s.changes && e.ledger.Ends.Empty():
		e.reviewPromise(e.now.Add(foresightWait))
		return false
	}
	// With no end known and no later work to keep off, there is no hurry.
	if next == nil && !s.due && e.ledger.Ends.Empty() && !e.ledger.Nodes.Breached() {
		e.reviewPromise(e.now.Add(foresightWait))
		return false
	}
	return e.foresee(first)
}

func (e *Engine) foresee(first *backlog.Line) bool {
	s, current := &e.reserving, e.placer.Reservation
	v, cost := e.placer.Foresee(first.Request(), first.Verdict().Pools, !s.rested.After(e.now))
	e.followChanges()
	s.changes, s.cost, s.due = 0, cost, false
	// A promise that still holds is never put off.
	if current != nil && current.Start > e.ledger.Now && !e.ledger.Nodes.Breached() && (v == nil || v.Start == 0 || v.Start > current.Start) {
		v = current
	}
	if v == nil {
		if !e.backlog.AnyPassed() {
			s.version = e.ledger.Nodes.Version
		}
		e.backlog.Pass(first)
		e.promise(nil)
		return true
	}
	changed := (current == nil || !current.Same(v) || e.ledger.Nodes.Breached()) && e.promise(v)
	e.timers.Cancel(s.review)
	switch {
	case v.Start == 0:
		e.boundInTime()
	case v.Start > e.ledger.Now:
		e.timers.Cancel(s.expiry)
		e.reviewPromise(time.UnixMicro(v.Start))
	default:
		e.evictOverrunners(first.Request())
		e.reviewPromise(e.now.Add(place.Patience))
	}
	return changed
}

// promise replaces the reservation, and reports whether there is or was one.
func (e *Engine) promise(v *place.Reservation) bool {
	last := e.placer.Reservation
	if last == nil && v == nil {
		return false
	}
	e.timers.Cancel(e.reserving.review)
	e.placer.Reserve(v)
	if last != nil {
		for _, share := range last.Shares {
			e.backlog.Gained(share.Node)
		}
	}
	return true
}

// redeem ends the reservation of a gang that has been given room.
func (e *Engine) redeem(r *place.Request) {
	if e.placer.Reservation.For(r) {
		e.timers.Cancel(e.reserving.expiry)
		e.promise(nil)
	}
}

// reviewPromise has the reservation worked out again no later than a time.
func (e *Engine) reviewPromise(at time.Time) {
	if s := &e.reserving; !s.review.Pending() || at.Before(s.review.At()) {
		e.timers.Cancel(s.review)
		s.review = e.timers.At(at, func() { s.due = true })
	}
}

func (e *Engine) boundInTime() {
	s := &e.reserving
	if s.expiry.Pending() {
		return
	}
	timeout := cmp.Or(e.ledger.Tree.Config.Reservation.Timeout, queue.DefaultReservationTimeout)
	s.expiry = e.timers.At(e.now.Add(timeout), func() {
		s.due, s.rested = true, e.now.Add(timeout)
		e.timers.At(s.rested, func() { e.backlog.Reconsider() })
	})
}

// watchPassed lets the gangs that could never fit try again, a moment after the nodes have changed.
func (e *Engine) watchPassed() {
	s := &e.reserving
	if s.version != e.ledger.Nodes.Version && e.backlog.AnyPassed() && !s.reconsider.Pending() {
		s.reconsider = e.timers.At(e.now.Add(foresightWait), func() { e.backlog.Reconsider() })
	}
}

// evictOverrunners takes back the lent room that a gang whose time has come still lacks.
func (e *Engine) evictOverrunners(r *place.Request) {
	plan := e.preempter.TakeBack(r)
	if plan == nil || len(plan.Victims) == 0 {
		return
	}
	var longest time.Duration
	for _, v := range plan.Victims {
		longest = max(longest, v.Pod.Spec.Bound)
		if e.ledger.Tree.Config.Preemption.ObserveOnly {
			v.Pod.LentBy = ""
		}
	}
	e.dismiss(plan.Victims, &Evict{Why: &reason.Reason{Kind: reason.Overran, Queue: r.Seat.Leaf.Path, Detail: longest.String()}})
}
