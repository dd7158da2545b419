package reserve

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// A reservation is worked out again after each change that may bring it forward,
// unless that has cost more than the changes pay for. Then it waits for the next round.
// Changes pay far less while no end is known, since there is no start to bring forward.
const (
	freeForesight = 512
	paidPerChange = 64
)

// What need not be done before a decision is done in a round, a moment after any change.
// Rounds are further apart where they look at many heads.
const (
	roundWait    = time.Second
	waitPerHead  = 10 * time.Millisecond
	headsInATurn = 64 // that are looked at before one decision
)

const (
	// farOff is the furthest start for which anything is withheld. A gang that is further off is looked at again after farWait, if pods have ended.
	farOff  = 72 * time.Hour
	farWait = 10 * time.Minute
	// yieldWait is how long a head whose room is promised to others waits for a look, unless one of those starts.
	yieldWait = time.Minute
)

// pace says when one reservation is worked out again.
type pace struct {
	seen   int  // the number of changes at the last look ahead
	cost   int  // of that look
	due    bool // it is to be worked out again, whatever that costs
	review *timer.Timer
}

// rounds is what paces the work on all reservations.
type rounds struct {
	changes int    // that may bring room sooner
	ended   uint64 // reservations
	stirred bool   // the books have changed since the last round
	heads   int    // that the last round has looked at
	round   *timer.Timer
	isDue   bool

	// When a line last passed: the version of the nodes, and if it was far off the number of changes.
	nodes        uint64
	far          bool
	farAt        int
	reconsider   *timer.Timer
	reconsidered time.Time
}

// TakeBack evicts what overruns on the room that a gang's reservation has lent, if that lets it start.
type TakeBack func(*place.Request)

// Changed says that room may come sooner than was foreseen.
func (s *Reservations) Changed() {
	s.changes++
	s.stirred = true
}

// Review gives their reservations to the heads before the next line, which is nil if none is
// to be tried. It reports whether that may have changed what is to be tried next.
func (s *Reservations) Review(next *backlog.Line, takeBack TakeBack) bool {
	if len(s.all) == 0 && !s.backlog.AnyHead() && s.backlog.Passed() == 0 {
		return false
	}
	switch {
	case s.watchPassed() || s.check(takeBack):
		return true
	case next == nil:
		return s.reviewAtRest(takeBack)
	}
	return s.ledger.Nodes().MayHold(next.Request().Smallest()) && s.reviewBefore(next, takeBack)
}

// check ends the reservations that no longer hold, and brings the rights of the others up to date.
func (s *Reservations) check(takeBack TakeBack) bool {
	now := s.timers.Now()
	changed := false
	for _, v := range s.listed() {
		v.noteProgress(now)
		switch {
		case !s.stands(v, takeBack):
			s.end(v)
			changed = true
		case !s.stallsAt(v).After(now):
			s.stall(v)
			return true
		}
	}
	if changed {
		return true
	}
	for _, v := range s.listed() {
		before := v.rights
		s.age(v)
		changed = s.weigh(v) || changed
		s.stirred = s.stirred || v.rights != before
	}
	return changed
}

// listed returns the reservations, for a walk that ends or reorders some. It is good until the next call.
func (s *Reservations) listed() []*Reservation {
	s.walked = append(s.walked[:0], s.all...)
	return s.walked
}

// stands reports whether a reservation's gang still waits, for the same, and ahead of all others in its contest.
func (s *Reservations) stands(v *Reservation, takeBack TakeBack) bool {
	v.line = s.backlog.LineOf(v.request.First)
	if v.line == nil || !v.isFor(v.line.Request()) {
		return false
	}
	if head := v.line.HeadOf(v.stake); head != nil && head.Before(v.line) && s.of(head.Request()) == nil {
		return false
	}
	stake, contends := v.line.Stake()
	switch {
	case !v.line.Parked() || contends && stake == v.stake:
		return true
	case v.line.Verdict().Promised:
		return v.quota != nil // A senior gang goes first. The quota that this one has gathered stays its own.
	case v.quota != nil || v.line.Shortage() == nil:
		return false
	case s.holds(v):
		return true // Its quota has been lent.
	}
	takeBack(v.line.Request())
	return false
}

// holds reports whether a reservation foresees a start that is yet to come and can be kept.
func (s *Reservations) holds(v *Reservation) bool {
	return v.until > s.ledger.Now() && !v.withholding.Breached()
}

// reviewBefore sees to the gangs whose room a line that is about to be tried might take.
func (s *Reservations) reviewBefore(next *backlog.Line, takeBack TakeBack) bool {
	changed := false
	left := headsInATurn
	s.backlog.EachHead(func(head *backlog.Line) bool {
		left--
		if left < 0 || !head.Before(next) {
			return true
		}
		changed = s.leads(head) && s.begin(head, takeBack)
		return changed
	})
	if !changed {
		next.EachHeadBeside(func(head *backlog.Line) bool {
			changed = head.Before(next) && s.begin(head, takeBack)
			return changed || !head.Before(next)
		})
	}
	return changed || s.renewAny(takeBack, func(v *Reservation) bool { return v.line != next && s.worthALook(v) })
}

// reviewAtRest keeps the promised starts true, and does a round if one is due.
func (s *Reservations) reviewAtRest(takeBack TakeBack) bool {
	if s.isDue {
		return s.doRound(takeBack)
	}
	if s.stirred && !s.round.Pending() {
		s.round = s.timers.After(max(roundWait, time.Duration(s.heads)*waitPerHead), func() { s.isDue = true })
	}
	if !s.ledger.AnyEnds() {
		return s.renewAny(takeBack, func(v *Reservation) bool { return v.due })
	}
	changed := false
	s.backlog.EachHead(func(head *backlog.Line) bool {
		changed = s.leads(head) && s.begin(head, takeBack)
		return true
	})
	return changed || s.renewAny(takeBack, s.worthALook)
}

// doRound gives reservations to the heads that lead or have waited long, and works out those that were put off.
// It then has the work that they bind looked at again, since who binds whom moves with all usage.
func (s *Reservations) doRound(takeBack TakeBack) bool {
	changed := false
	s.heads = 0
	s.backlog.EachHead(func(head *backlog.Line) bool {
		s.heads++
		stake, _ := head.Stake()
		waited := s.timers.Now().Sub(s.contestOf(head, stake).since(head.Request()))
		changed = (s.leads(head) || waited >= insistsAfter && !lacksOwnQuota(head)) && s.begin(head, takeBack)
		return changed
	})
	if changed || s.renewAny(takeBack, func(v *Reservation) bool { return v.due || v.seen != s.changes }) {
		return true
	}
	s.isDue = false
	s.stirred = false
	for _, v := range s.all {
		v.request.Seat.Ease()
		s.backlog.Loosen()
	}
	return len(s.all) > 0
}

// lacksOwnQuota reports that only the work of a head's own leaf could take what it waits for.
func lacksOwnQuota(head *backlog.Line) bool {
	return head.Shortage() != nil && head.Shortage().Queue() == head.Request().Seat.Leaf
}

// leads reports whether a head is the first of all leaves' to contend for its stake.
func (s *Reservations) leads(head *backlog.Line) bool {
	stake, _ := head.Stake()
	return !lacksOwnQuota(head) && !slices.ContainsFunc(s.all, func(v *Reservation) bool { return v.stake == stake && v.line.Before(head) })
}

// begin gives a head a reservation if it has none and may have one. It reports whether anything has changed.
func (s *Reservations) begin(head *backlog.Line, takeBack TakeBack) bool {
	r := head.Request()
	stake, _ := head.Stake()
	inContest := func(v *Reservation) bool { return v.stake == stake && v.leaf() == r.Seat.Leaf }
	if s.of(r) != nil || slices.ContainsFunc(s.all, inContest) {
		return false
	}
	c := s.contestOf(head, stake)
	if c.yieldedAt == s.ended && c.yieldsUntil.After(s.timers.Now()) {
		return false
	}
	if youngest := s.inTheWayOfAnother(r); youngest != nil {
		if !c.since(r).Before(youngest.since) || !s.placer.Conceivable(r, r.Seat.Pools(&r.Ask)) {
			return false
		}
		s.end(youngest)
	}
	s.renew(s.add(head, stake, c), takeBack)
	return true
}

// inTheWayOfAnother returns the reservation that must end before a gang may have one, or nil if there is room for another.
func (s *Reservations) inTheWayOfAnother(r *place.Request) *Reservation {
	var youngest, youngestInLeaf *Reservation
	inLeaf := 0
	for _, v := range s.all {
		if youngest == nil || v.since.After(youngest.since) {
			youngest = v
		}
		if v.leaf() != r.Seat.Leaf {
			continue
		}
		inLeaf++
		if youngestInLeaf == nil || v.since.After(youngestInLeaf.since) {
			youngestInLeaf = v
		}
	}
	switch {
	case inLeaf >= mostInLeaf:
		return youngestInLeaf
	case len(s.all) >= mostReservations:
		return youngest
	}
	return nil
}

// worthALook reports whether a reservation is to be worked out before the next round.
func (s *Reservations) worthALook(v *Reservation) bool {
	changes := s.changes - v.seen
	switch {
	case v.due || v.withholding.Breached():
		return true
	case changes == 0:
		return false
	case !s.ledger.AnyEnds():
		return v.cost <= changes
	}
	return v.cost*len(s.all) <= freeForesight+paidPerChange*changes
}

// renewAny works out the reservations that pass a test, until one changes. Those whose gang is about to be tried are left.
func (s *Reservations) renewAny(takeBack TakeBack, test func(*Reservation) bool) bool {
	for _, v := range s.all {
		if stake, _ := v.line.Stake(); stake == v.stake && v.line.Parked() && test(v) && s.renew(v, takeBack) {
			return true
		}
	}
	return false
}

// renew works out a reservation's plan, and reports whether that has changed anything. One that has no use ends.
func (s *Reservations) renew(v *Reservation, takeBack TakeBack) bool {
	now := s.timers.Now()
	p, yields := s.foresee(v)
	s.ledger.Publish()
	v.seen = s.changes
	v.due = false
	if v.withholding != nil && s.holds(v) && (p == nil || p.until == 0 || p.until > v.until) {
		p = &v.plan // A start is never put off.
	}
	if s.hasLent(v) {
		takeBack(v.line.Request())
	}
	switch {
	case p == nil && yields:
		s.end(v)
		v.contest.yieldedAt = s.ended
		v.contest.yieldsUntil = now.Add(yieldWait)
		return true
	case p == nil || v.contest.rests(s.sizeOf(&v.request), p, now):
		s.pass(v)
		return true
	case p.until > now.Add(farOff).UnixMicro():
		s.pass(v)
		s.far = true
		s.farAt = s.changes
		s.reconsiderBy(time.UnixMicro(p.until).Add(-farOff))
		return true
	}
	changed := v.withholding == nil || !v.same(p) || v.withholding.Breached()
	if changed {
		s.follow(v, p)
		s.weigh(v)
	}
	v.ends = p.ends
	v.contest.noteKnown(v.start != 0, now)
	v.noteProgress(now)
	s.setReview(v)
	return changed || !v.line.Parked()
}

// setReview has a reservation worked out again when its room is due, its rights grow, or it stalls.
func (s *Reservations) setReview(v *Reservation) {
	now := s.timers.Now()
	at := s.stallsAt(v)
	times := []time.Time{v.since.Add(insistsAfter), v.since.Add(overdueAfter), time.UnixMicro(v.until)}
	if v.until != 0 && v.until <= s.ledger.Now() {
		times = append(times, now.Add(ledger.Patience))
	}
	for _, t := range times {
		if t.After(now) && t.Before(at) {
			at = t
		}
	}
	v.review.Stop()
	v.review = s.timers.At(at, func() { v.due = true })
}

// pass ends a reservation, and lets the next line in its contest be the head, since waiting would not help this one.
func (s *Reservations) pass(v *Reservation) {
	if s.backlog.Passed() == 0 {
		s.nodes = s.ledger.Nodes().Version
	}
	s.backlog.Pass(v.line)
	s.end(v)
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
	at := s.reconsidered.Add(max(wait, time.Duration(passed)*waitPerHead))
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
