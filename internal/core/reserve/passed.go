package reserve

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// waitPerPassed paces the looks at the lines that have passed.
const waitPerPassed = 10 * time.Millisecond

// pass ends a reservation, and lets the next line in its contest be the head, since waiting would not help this one.
func (s *Reservations) pass(v *Reservation) {
	s.passLine(v.line)
	s.end(v)
}

func (s *Reservations) passLine(line *backlog.Line) {
	if s.backlog.Passed() == 0 {
		s.nodes = s.ledger.Nodes().Version
	}
	s.backlog.Pass(line)
}

// isHopeless reports that the nodes could plainly never hold a gang.
func (s *Reservations) isHopeless(r *place.Request) bool {
	return !s.placer.Conceivable(r, r.Seat.Pools(&r.Ask))
}

// watchPassed lets the lines that have passed try again after the nodes have changed or pods have ended:
// at once, unless they have tried a moment ago. It reports whether they do so now.
func (s *Reservations) watchPassed() bool {
	passed := s.backlog.Passed()
	var wait time.Duration
	switch {
	case passed == 0:
		return false
	case s.nodes != s.ledger.Nodes().Version:
		wait = roundWait
	case s.far && s.farAt != s.changes:
		wait = farWait
	default:
		return false
	}
	at := s.reconsidered.Add(max(wait, time.Duration(passed)*waitPerPassed))
	if at.After(s.timers.Now()) {
		s.reconsiderBy(at)
		return false
	}
	s.reconsiderPassed()
	return true
}

func (s *Reservations) reconsiderBy(at time.Time) {
	s.reconsider = s.timers.NoLaterThan(s.reconsider, at, s.reconsiderPassed)
}

func (s *Reservations) reconsiderPassed() {
	s.reconsidered = s.timers.Now()
	s.far = false
	s.stirred = true
	s.backlog.Reconsider()
}
