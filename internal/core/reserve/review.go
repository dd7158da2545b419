package reserve

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// A reservation is worked out again after each change that may bring it forward,
// unless that has cost more than the changes pay for. Then it waits for a second.
// Changes pay far less while no end is known, since there is no start to bring forward.
const (
	freeForesight = 512
	paidPerChange = 64
	foresightWait = time.Second
)

// pace says when the Head's reservation is worked out again.
type pace struct {
	changes int  // since the last look ahead
	cost    int  // of that look
	due     bool // it is to be worked out again, whatever that costs
	review  *timer.Timer

	// expiry ends a run of reservations with no known start, if no gang has started from
	// one by the configured time-out. Then there is none of that kind until rested.
	expiry *timer.Timer
	rested time.Time

	nodes      uint64 // their version when a line last passed, with none passed before it
	reconsider *timer.Timer
}

// Changed says that room may come sooner than was foreseen.
func (s *Reservations) Changed() { s.changes++ }

// Review gives the backlog's Head its reservation before the next line, which may be nil,
// is tried. It reports whether that may have changed what is to be tried next.
//
// It calls takeBack for a gang whose promised start has come and which still has no room.
func (s *Reservations) Review(next *backlog.Line, takeBack func(*place.Request)) bool {
	if next != nil && !s.threatens(next) {
		return false
	}
	s.watchPassed()
	head := s.backlog.Head()
	if head == nil {
		s.expiry.Stop()
		s.due = false
		return s.EndAll()
	}
	r := head.Request()
	own := s.of(r)
	switch {
	case r.Seat.Admit(&r.Ask, nil, nil) != head.Verdict():
		s.backlog.Wake(head)
		return true
	case head.Verdict().Pools == 0:
		return s.reviewLentQuota(head, own, takeBack)
	case own == nil && len(s.all) > 0:
		return s.EndAll() // Another gang has come to go first.
	case s.worthALook(own, next != nil):
		return s.renew(head, own, takeBack)
	}
	return false
}

// threatens reports whether a line might take room that the Head needs.
func (s *Reservations) threatens(next *backlog.Line) bool {
	return s.backlog.Behind(next) && s.ledger.Nodes().MayHold(next.Request().Smallest())
}

// reviewLentQuota is for a Head whose quota has been lent. Its reservation stands until it is due, or cannot be kept.
func (s *Reservations) reviewLentQuota(head *backlog.Line, own *Reservation, takeBack func(*place.Request)) bool {
	if s.holds(own) {
		return false
	}
	if own != nil {
		takeBack(head.Request())
	}
	s.backlog.Wake(head)
	s.EndAll()
	return true
}

// holds reports whether a reservation, which may be nil, promises a start that is yet to come and can be kept.
func (s *Reservations) holds(v *Reservation) bool {
	return v != nil && v.start > s.ledger.Now() && !v.withholding.Breached()
}

// worthALook reports whether the Head's reservation, which may be nil, is to be worked out now.
// If that is only put off, it sets a timer. Pressed says that later work is about to be tried.
func (s *Reservations) worthALook(own *Reservation, pressed bool) bool {
	noEnds := !s.ledger.AnyEnds()
	switch {
	case s.due || own != nil && own.withholding.Breached():
		return true
	case own != nil && s.changes == 0:
		return false
	}
	dear := own != nil && (s.cost > freeForesight+paidPerChange*s.changes || noEnds && s.cost > s.changes)
	if dear || noEnds && !pressed {
		s.reviewBy(s.timers.Now().Add(foresightWait))
		return false
	}
	return true
}

// renew works out the Head's reservation, and reports whether that has changed anything.
func (s *Reservations) renew(head *backlog.Line, own *Reservation, takeBack func(*place.Request)) bool {
	v, cost := s.foresee(head, own)
	s.ledger.Publish()
	s.changes = 0
	s.cost = cost
	s.due = false
	if s.holds(own) && (v == nil || v.start == 0 || v.start > own.start) {
		v = own // A promise is never put off.
	}
	if v == nil {
		s.pass(head)
		return true
	}
	changed := own == nil || !own.same(v) || own.withholding.Breached()
	if changed {
		s.EndAll()
		s.begin(v)
	}
	s.review.Stop()
	switch {
	case v.start == 0:
		s.limitInTime()
	case v.start > s.ledger.Now():
		s.expiry.Stop()
		s.reviewBy(time.UnixMicro(v.start))
	default:
		takeBack(head.Request())
		s.reviewBy(s.timers.Now().Add(ledger.Patience))
	}
	return changed
}

// pass lets the next line be the Head, since waiting would not help this one.
func (s *Reservations) pass(head *backlog.Line) {
	if !s.backlog.AnyPassed() {
		s.nodes = s.ledger.Nodes().Version
	}
	s.backlog.Pass(head)
	s.EndAll()
}

// watchPassed lets the lines that have passed try again, a moment after the nodes have changed.
func (s *Reservations) watchPassed() {
	if s.nodes != s.ledger.Nodes().Version && s.backlog.AnyPassed() && !s.reconsider.Pending() {
		s.reconsider = s.timers.After(foresightWait, s.backlog.Reconsider)
	}
}

// reviewBy has the reservation worked out again no later than a time.
func (s *Reservations) reviewBy(at time.Time) {
	s.review = s.timers.NoLaterThan(s.review, at, func() { s.due = true })
}

// limitInTime starts the time-out of reservations with no known start, unless it is running.
func (s *Reservations) limitInTime() {
	if s.expiry.Pending() {
		return
	}
	timeout := cmp.Or(s.ledger.Config().Reservation.Timeout, queue.DefaultReservationTimeout)
	s.expiry = s.timers.After(timeout, func() {
		s.due = true
		s.rested = s.timers.Now().Add(timeout)
		s.timers.At(s.rested, s.backlog.Reconsider)
	})
}
