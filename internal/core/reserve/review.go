package reserve

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// So many heads are looked at before one decision, and so many reservations that are not known to have changed.
const headsInATurn, checkedInTurn = 64, 2

const (
	// farOff is the furthest start for which anything is withheld. A gang that is further off is looked at again after farWait, if pods have ended.
	farOff  = 72 * time.Hour
	farWait = 10 * time.Minute
	// yieldWait is how long a head whose room is promised to others waits for a look, unless one of those starts.
	yieldWait = time.Minute
)

// reviews is what paces the work on all reservations.
type reviews struct {
	changes int    // that may bring room sooner
	ended   uint64 // reservations, but for those that have made way for another
	// turn counts the checks. The next is of all reservations if checksAll is set.
	turn      int
	checksAll bool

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
	stale := s.stale()
	for _, v := range stale {
		v.noteProgress(now)
		switch {
		case !s.stands(v, takeBack):
			s.end(v)
			if s.changeStake(v, takeBack) {
				return true
			}
			changed = true
		case !s.stallsAt(v).After(now):
			s.stall(v)
			return true
		}
	}
	if changed {
		return true
	}
	for _, v := range stale {
		before := v.rights
		s.age(v)
		changed = s.weigh(v) || changed
		s.stirred = s.stirred || v.rights != before
		v.checked.leaf = v.line.Version()
		v.checked.idle = v.withholding.Version()
	}
	return changed
}

// stale returns the reservations to check: those whose leaf or room has changed, and a few more in turn, since the usage
// of other leaves bears on their rights. A round has all checked. The list is good until the next call.
func (s *Reservations) stale() []*Reservation {
	s.walked = s.walked[:0]
	s.turn++
	for i, v := range s.all {
		same := v.checked.leaf == v.line.Version() && v.checked.idle == v.withholding.Version()
		if !same || v.due || s.checksAll || (i+s.turn)%len(s.all) < checkedInTurn {
			s.walked = append(s.walked, v)
		}
	}
	s.work.Look(len(s.walked))
	s.checksAll = false
	return s.walked
}

// stands reports whether a reservation's gang still waits, for the same, and ahead of all others in its contest.
// A hopeless gang that is ahead of it passes.
func (s *Reservations) stands(v *Reservation, takeBack TakeBack) bool {
	v.line = s.backlog.LineOf(v.request.First)
	if v.line == nil || !v.isFor(v.line.Request()) {
		return false
	}
	if head := v.line.HeadOf(v.stake); head != nil && head.Before(v.line) && s.of(head.Request()) == nil {
		if !s.isHopeless(head.Request()) {
			return false
		}
		s.passLine(head)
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
		if v.due { // It is not worked out again meanwhile, and must still be looked at when its start comes.
			v.due = false
			s.setReview(v)
		}
		return true // Its quota has been lent.
	}
	takeBack(v.line.Request())
	return false
}

// changeStake follows the end of a reservation. If its gang has waited long and now lacks something else, it gets a reservation for that
// at once, and keeps the quota that it has gathered. Else it could gather each of two things in turn for ever.
func (s *Reservations) changeStake(ended *Reservation, takeBack TakeBack) bool {
	head := ended.line
	if head == nil || !head.IsHead() || !ended.isFor(head.Request()) {
		return false
	}
	stake, contends := head.Stake()
	waited := s.timers.Now().Sub(time.UnixMicro(ended.request.First.Spec().Created))
	if !contends || stake == ended.stake || waited < overdueAfter {
		return false
	}
	v := s.open(head)
	if v == nil {
		return false
	}
	v.gathered = ended.gathered
	if ended.quota != nil && !slices.Contains(v.gathered, ended.stake.Quota.Key()) {
		v.gathered = append(v.gathered, ended.stake.Quota.Key())
	}
	if ended.since.Before(v.since) {
		v.since = ended.since
		s.age(v)
	}
	s.renew(v, takeBack)
	return true
}

// holds reports whether a reservation foresees a start that is yet to come and can be kept.
func (s *Reservations) holds(v *Reservation) bool {
	return v.until > s.ledger.Now() && !v.withholding.Breached()
}

// reviewBefore sees to the gangs whose room a line that is about to be tried might take.
func (s *Reservations) reviewBefore(next *backlog.Line, takeBack TakeBack) bool {
	changed := false
	left := headsInATurn
	if len(s.all) == mostReservations {
		left = 0 // Only a round has one make way for another.
	}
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
	s.roundSoon()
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
	v := s.open(head)
	if v != nil {
		s.renew(v, takeBack)
	}
	return v != nil
}

// open lists a reservation with no plan for a head. It returns nil if the head has one, or may have none.
func (s *Reservations) open(head *backlog.Line) *Reservation {
	r := head.Request()
	stake, _ := head.Stake()
	inContest := func(v *Reservation) bool { return v.stake == stake && v.leaf() == r.Seat.Leaf }
	if s.of(r) != nil || slices.ContainsFunc(s.all, inContest) {
		return nil
	}
	c := s.contestOf(head, stake)
	if c.yieldedAt == s.ended && c.yieldsUntil.After(s.timers.Now()) {
		return nil
	}
	if youngest := s.inTheWayOfAnother(r); youngest != nil {
		if !c.since(r).Before(youngest.since) || s.isHopeless(r) {
			return nil
		}
		// If this counted as an end, two heads that each take its place and then yield would wake each other for ever.
		s.remove(youngest)
	}
	return s.add(head, stake, c)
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
	v.seenAt = now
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
