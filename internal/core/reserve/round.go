package reserve

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// What need not be done before a decision is done in a round, a moment after any change. A round looks
// at the first headsInATurn heads. The others are looked at less often, the more there are.
const (
	roundWait   = time.Second
	waitPerHead = 100 * time.Millisecond
)

// rounds is what paces that work.
type rounds struct {
	stirred bool // the books have changed since the last round
	round   *timer.Timer
	isDue   bool

	// further are the later heads that this round has yet to look at; nil if it has listed none. No round does before furtherAt.
	further   []*backlog.Line
	furtherAt time.Time
	reminder  *timer.Timer
}

// roundSoon has a round follow the last change.
func (s *Reservations) roundSoon() {
	if s.stirred && !s.round.Pending() {
		s.round = s.timers.After(roundWait, s.beginRound)
	}
}

func (s *Reservations) beginRound() {
	s.isDue = true
	s.checksAll = true
}

// doRound gives reservations to the heads that lead or have waited long, and works out those that were put off.
// It then has the work that they bind looked at again, since who binds whom moves with all usage.
func (s *Reservations) doRound(takeBack TakeBack) bool {
	changed := false
	cutoff := s.cutoff()
	left := headsInATurn
	s.backlog.EachHead(func(head *backlog.Line) bool {
		left--
		changed = left >= 0 && s.deserves(head, cutoff) && s.begin(head, takeBack)
		return changed || left < 0
	})
	if !changed && left < 0 {
		changed = s.lookFurther(cutoff, takeBack)
	}
	if changed || s.renewAny(takeBack, s.dueInRound) {
		return true
	}
	s.isDue = false
	s.stirred = false
	s.further = nil
	for _, v := range s.all {
		v.request.Seat.Ease()
		s.backlog.Loosen()
	}
	return len(s.all) > 0
}

// dueInRound reports whether a reservation is to be worked out in this round. If it is put off, it falls due later.
func (s *Reservations) dueInRound(v *Reservation) bool {
	breached := v.withholding.Breached()
	if v.due || v.seen == s.changes && !breached {
		return v.due
	}
	wait := s.paidAfter(v)
	if breached && (v.guaranteed || v.overdue) {
		wait /= hurry
	}
	at := v.seenAt.Add(wait)
	if at.After(s.timers.Now()) {
		v.review = s.timers.NoLaterThan(v.review, at, v.fallDue)
		return false
	}
	return true
}

// cutoff is before when a gang's wait must have begun, for it to get a reservation.
func (s *Reservations) cutoff() time.Time {
	if len(s.all) < mostReservations {
		return s.timers.Now().Add(farOff) // Any will do.
	}
	return slices.MaxFunc(s.all, func(a, b *Reservation) int { return a.since.Compare(b.since) }).since
}

// deserves reports whether a head should have a reservation.
func (s *Reservations) deserves(head *backlog.Line, cutoff time.Time) bool {
	s.work.Look(1)
	if head.Request().First.Spec().Created >= cutoff.UnixMicro() {
		return false
	}
	since := s.since(head)
	return since.Before(cutoff) && (s.timers.Now().Sub(since) >= insistsAfter && !lacksOwnQuota(head) || s.leads(head))
}

// since is from when a head's wait counts.
func (s *Reservations) since(head *backlog.Line) time.Time {
	stake, _ := head.Stake()
	return s.contestOf(head, stake).since(head.Request())
}

// lookFurther gives a reservation to one of the later heads, and reports whether it has.
func (s *Reservations) lookFurther(cutoff time.Time, takeBack TakeBack) bool {
	switch {
	case s.further != nil:
	case s.furtherAt.After(s.timers.Now()):
		s.reminder = s.timers.NoLaterThan(s.reminder, s.furtherAt, s.beginRound)
	default:
		s.listFurther(cutoff)
	}
	for len(s.further) > 0 {
		head := s.further[0]
		s.further = s.further[1:]
		if head.IsHead() && s.deserves(head, cutoff) && s.begin(head, takeBack) {
			return true
		}
	}
	return false
}

// listFurther lists the heads that deserve a reservation, those that have waited longest first.
func (s *Reservations) listFurther(cutoff time.Time) {
	heads := 0
	since := map[*backlog.Line]time.Time{}
	s.further = []*backlog.Line{}
	s.backlog.EachHead(func(head *backlog.Line) bool {
		heads++
		if s.deserves(head, cutoff) {
			s.further = append(s.further, head)
			since[head] = s.since(head)
		}
		return false
	})
	slices.SortStableFunc(s.further, func(a, b *backlog.Line) int { return since[a].Compare(since[b]) })
	s.furtherAt = s.timers.Now().Add(time.Duration(heads) * waitPerHead)
}
