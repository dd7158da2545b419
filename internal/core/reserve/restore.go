package reserve

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// After a start or a reload no line is parked, so none is a head. Work that is earlier in order would then take
// what an overdue gang had gathered. So the gangs that have waited longest get their reservations before anything starts.

// mostRestored is how many lines are looked at for that.
const mostRestored = 4 * mostReservations

// restoration is how far that has come.
type restoration struct {
	wanted bool            // the lines are yet to be listed
	lines  []*backlog.Line // the oldest first
	parked int             // how many of them have been looked at
	begun  int             // and how many have then been offered a reservation
	// had has the first pod of each gang whose reservation a reload has ended, with the quotas that it had gathered.
	had map[*ledger.Pod][]queue.QuotaKey
	// past are the contests of the trees before, until each is met again.
	past map[contestKey]*contest
}

// contestKey names a contest in any tree.
type contestKey struct {
	leaf  string
	quota queue.QuotaKey
	rest  backlog.Stake
}

func keyOf(leaf *queue.Queue, stake backlog.Stake) contestKey {
	key := contestKey{leaf: leaf.Path, quota: stake.Quota.Key(), rest: stake}
	key.rest.Quota = queue.Quota{}
	return key
}

// EndAll ends every reservation, and keeps what the contests have learned. A reload needs it first.
func (s *Reservations) EndAll() {
	had := map[*ledger.Pod][]queue.QuotaKey{}
	maps.Copy(had, s.had)
	for len(s.all) > 0 {
		v := s.all[0]
		had[v.request.First] = v.gathered
		v.contest.interrupted = v.request.First
		v.contest.progress = v.progress
		s.end(v)
	}
	past := map[contestKey]*contest{}
	maps.Copy(past, s.past)
	maps.DeleteFunc(past, func(_ contestKey, c *contest) bool {
		return s.timers.Now().Sub(c.lastEnd) > farOff && !c.rested.After(s.timers.Now())
	})
	for leaf, contests := range s.contests.All() {
		for stake, c := range contests {
			// A user's limit that has been made anew has the key of the old one.
			key := keyOf(leaf, stake)
			if other := past[key]; other == nil || c.lastEnd.After(other.lastEnd) {
				past[key] = c
			}
		}
	}
	s.restoration = restoration{wanted: true, had: had, past: past}
	s.contests = queue.Table[map[backlog.Stake]*contest]{}
	s.further = nil // Those lines are of the old tree.
}

// recall returns what was known of a contest before a reload, or a new record.
func (s *Reservations) recall(leaf *queue.Queue, stake backlog.Stake) *contest {
	key := keyOf(leaf, stake)
	c := s.past[key]
	if c == nil {
		return &contest{}
	}
	delete(s.past, key)
	c.yieldsUntil = time.Time{}
	return c
}

// RestorationDue reports that Restore is to be called before any line is tried.
func (s *Reservations) RestorationDue() bool { return s.wanted || s.lines != nil }

// Restore takes one step: it lists the lines, parks one that cannot start, or gives one its reservation.
// At last it wakes them all, so that each is tried in its turn, and may preempt. The backlog must be settled.
func (s *Reservations) Restore(takeBack TakeBack) {
	switch {
	case s.wanted:
		s.wanted = false
		s.lines = s.oldestLines()
		if s.lines == nil {
			s.had = nil
		}
	case s.parked < len(s.lines):
		s.parkIfBlocked(s.lines[s.parked])
		s.parked++
	case s.begun < len(s.lines):
		head := s.lines[s.begun]
		s.begun++
		if head.IsHead() && (s.hadOne(head) || s.deserves(head, s.cutoff())) {
			s.begin(head, takeBack)
		}
	default:
		for _, line := range s.lines {
			s.backlog.Wake(line)
		}
		s.restoration = restoration{past: s.past}
	}
}

func (s *Reservations) hadOne(line *backlog.Line) bool {
	_, had := s.had[line.Request().First]
	return had
}

// oldestLines returns those that have waited long enough to keep off earlier work, among the first of each leaf.
func (s *Reservations) oldestLines() (lines []*backlog.Line) {
	if s.ledger.Config().Reservation.Disabled {
		return nil
	}
	created := func(l *backlog.Line) int64 { return l.Request().First.Spec().Created }
	before := s.timers.Now().Add(-insistsAfter).UnixMicro()
	var visit func(*backlog.Branch)
	visit = func(br *backlog.Branch) {
		br.EachChild(visit)
		taken := 0
		br.EachLine(func(l *backlog.Line) {
			if (taken < mostInLeaf || s.hadOne(l)) && created(l) <= before && !s.isHopeless(l.Request()) {
				taken++
				lines = append(lines, l)
			}
		})
	}
	visit(s.backlog.Root())
	slices.SortStableFunc(lines, func(a, b *backlog.Line) int { return cmp.Compare(created(a), created(b)) })
	return lines[:min(len(lines), mostRestored)]
}

// parkIfBlocked parks a line that lacks quota or room, and starts nothing.
func (s *Reservations) parkIfBlocked(line *backlog.Line) {
	if len(line.Batches()) == 0 {
		return // It has ended since it was listed.
	}
	r := line.Request()
	withheld := s.WithheldFrom(line)
	verdict := withheld.Admit(r, nil)
	var failure *place.Failure
	if verdict.Pools != 0 {
		limits := withheld.Limits(verdict)
		if r.Require() == "" && s.placer.HasRoom(r, limits, nil) {
			return
		}
		mark := s.ledger.Mark()
		_, failure = s.placer.Place(r, limits, nil)
		if failure == nil {
			s.placer.Abandon(mark)
			return
		}
	}
	s.backlog.Park(line, &withheld, verdict, failure)
}
