package reserve

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// A reservation is worked out again after each change that may bring it forward, or that takes its room, unless that has cost more
// than the changes pay for. Then time must pay for it: it waits for a round, and the longer the more it has cost.
// Changes pay far less while no end is known, since there is no start to bring forward.
const (
	freeForesight = 512
	paidPerChange = 8
	waitPerCost   = 100 * time.Millisecond
	longestWait   = 10 * time.Minute
	// hurry divides the wait of one whose room is due, or that has lost room and can keep others off new room.
	hurry = 4
)

// pace says when one reservation is worked out again.
type pace struct {
	seen   int // the number of changes at the last look ahead
	cost   int // of that look
	seenAt time.Time
	due    bool // it is to be worked out again, whatever that costs
	review *timer.Timer
	// checked has the versions of its leaf and its withholding, as of the last check.
	checked struct{ leaf, idle uint64 }
}

// worthALook reports whether a reservation is to be worked out before the next round.
func (s *Reservations) worthALook(v *Reservation) bool {
	changes := s.changes - v.seen
	switch {
	case v.due || v.withholding.Breached() && s.price(v) <= freeForesight:
		return true
	case changes == 0:
		return false
	case !s.ledger.AnyEnds():
		return v.cost*len(s.all) <= changes
	}
	return s.price(v) <= freeForesight+paidPerChange*changes
}

// price is what it would cost to work out all reservations, if each cost as much as one last did.
func (s *Reservations) price(v *Reservation) int {
	const overhead = 32
	return (v.cost + overhead) * len(s.all)
}

// paidAfter is the time that pays for a reservation's last look ahead.
func (s *Reservations) paidAfter(v *Reservation) time.Duration {
	return min(time.Duration(max(s.price(v)-freeForesight, 0))*waitPerCost, longestWait)
}

// setReview has a reservation worked out again when its room is due, its rights grow, or it stalls.
func (s *Reservations) setReview(v *Reservation) {
	now := s.timers.Now()
	at := s.stallsAt(v)
	roomDue := time.UnixMicro(v.until)
	if paid := now.Add(s.paidAfter(v) / hurry); v.until != 0 && !s.hasLent(v) && paid.After(roomDue) {
		roomDue = paid
	}
	times := []time.Time{v.since.Add(insistsAfter), v.since.Add(overdueAfter), roomDue}
	if v.until != 0 && v.until <= s.ledger.Now() {
		times = append(times, now.Add(ledger.Patience))
	}
	for _, t := range times {
		if t.After(now) && t.Before(at) {
			at = t
		}
	}
	v.review.Stop()
	v.review = s.timers.At(at, v.fallDue)
}

func (p *pace) fallDue() { p.due = true }
