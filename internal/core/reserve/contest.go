package reserve

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A reservation that gathers nothing more for its contest's patience has stalled, and gives its room back.
// For a rest, the pods that it has waited for in vain are taken never to end. If there are none, because other
// work keeps taking its room, its leaf reserves for no gang of that size during the rest.
// The first patience is longer where jobs are seen to run longer, up to farOff.
// Each stall doubles the patience, so that a gang outwaits jobs of any length in the end.
const (
	firstPatience = 36 * time.Hour
	restsPerWait  = 4
	mostDoublings = 10
)

// contest is what is remembered of one stake in one leaf.
type contest struct {
	lastStart time.Time // of a gang that had a reservation

	stalls  int
	stalled float64 // the size of the last gang to stall
	rested  time.Time
	// timedOut says that the rest follows a configured time-out. It then holds for all gangs whose start is not known.
	timedOut bool
	// unknownSince is from when its reservations have had no known start, and none of their gangs has started.
	unknownSince time.Time
	lastEnd      time.Time // of a reservation

	// While the room is promised to others, the contest waits for one of their reservations to end, or until a time.
	yieldsUntil time.Time
	yieldedAt   uint64

	// A reload has ended the reservation of the gang of this pod, which had made this progress.
	interrupted *ledger.Pod
	progress    progress
}

// contestOf returns the record of a head's contest.
func (s *Reservations) contestOf(head *backlog.Line, stake backlog.Stake) *contest {
	const mostKept = 256 // Tenants choose the selectors.
	leaf := head.Request().Seat.Leaf
	contests := s.contests.Get(leaf)
	if c := contests[stake]; c != nil {
		return c
	}
	if contests == nil {
		contests = map[backlog.Stake]*contest{}
		s.contests.Set(leaf, contests)
	}
	if len(contests) >= mostKept {
		maps.DeleteFunc(contests, func(stake backlog.Stake, c *contest) bool {
			return !c.rested.After(s.timers.Now()) && head.HeadOf(stake) == nil
		})
	}
	c := s.recall(leaf, stake)
	contests[stake] = c
	return c
}

// since is from when a gang's wait counts. A leaf with a long backlog would else have every head overdue, and so pass its share for ever.
func (c *contest) since(r *place.Request) time.Time {
	return time.UnixMicro(max(r.First.Spec().Created, c.lastStart.UnixMicro()))
}

// started follows the start of a gang that had a reservation.
func (c *contest) started(size float64, now time.Time) {
	c.lastStart = now
	c.unknownSince = time.Time{}
	if c.likeStalled(size) {
		c.stalls = 0
	}
}

// likeStalled reports whether a gang asks for at least half as much as the last one to stall.
func (c *contest) likeStalled(size float64) bool { return size >= c.stalled/2 }

// sizeOf is a gang's share of the cluster, in the resource where that is most.
func (s *Reservations) sizeOf(r *place.Request) float64 {
	return r.Ask.Request.Share(s.ledger.Tree().Root.Max)
}

// rests reports whether a gang may not have a reservation with some plan now.
func (c *contest) rests(size float64, p *plan, now time.Time) bool {
	switch {
	case !c.rested.After(now):
		return false
	case c.timedOut:
		return p.start == 0
	}
	return c.likeStalled(size)
}

func (s *Reservations) patience(c *contest) time.Duration {
	first := min(max(s.longestRun, firstPatience), farOff)
	return first << min(c.stalls, mostDoublings)
}

// progress is the most that a reservation has gathered, and when it did.
type progress struct {
	most       float64
	progressed time.Time
	// promised is the start that it was promised then, if any.
	promised time.Time
}

// noteProgress takes note of what a reservation has gathered by now.
func (v *Reservation) noteProgress(now time.Time) {
	gathered := 0.0
	for id, idle := range v.Idle() {
		if need := v.request.Ask.Request.At(resource.ID(id)); need > 0 {
			gathered += float64(idle) / float64(need)
		}
	}
	if v.progressed.IsZero() || gathered > v.most {
		v.progress = progress{most: gathered, progressed: now, promised: time.UnixMicro(v.start).Add(ledger.Patience)}
	}
}

// stallsAt is when a reservation is given up, if it gathers nothing more.
func (s *Reservations) stallsAt(v *Reservation) time.Time {
	c := v.contest
	if timeout := s.ledger.Config().Reservation.Timeout; timeout > 0 && !c.unknownSince.IsZero() {
		return c.unknownSince.Add(timeout)
	}
	at := v.progressed.Add(s.patience(c))
	if v.promised.After(at) {
		return v.promised
	}
	return at
}

// stall gives up a reservation. If its own loans may be the cause, it first gets one more try with fewer of them.
func (s *Reservations) stall(v *Reservation) {
	c, now := v.contest, s.timers.Now()
	timeout := s.ledger.Config().Reservation.Timeout
	c.timedOut = timeout > 0 && !c.unknownSince.IsZero()
	if !c.timedOut && v.guessed && !v.overlent && len(s.inTheWay(v)) == 0 {
		v.overlent = true
		v.progressed = now
		s.setReview(v)
		return
	}
	c.unknownSince = time.Time{}
	c.stalled = s.sizeOf(&v.request)
	var stuck []*ledger.Pod
	rest := timeout
	if !c.timedOut {
		stuck = s.inTheWay(v)
		rest = restsPerWait * s.patience(c)
		c.stalls++
	}
	if len(stuck) == 0 {
		c.rested = now.Add(rest)
	}
	s.end(v)
	for _, p := range stuck {
		s.ledger.Stick(p, true)
	}
	s.timers.After(rest, func() {
		for _, p := range stuck {
			if p.State().Placed() {
				s.ledger.Stick(p, false)
			}
		}
		s.reconsiderPassed()
	})
	s.ledger.Publish()
}

// inTheWay returns the pods with no known end that have had what a reservation lacks since its last progress.
func (s *Reservations) inTheWay(v *Reservation) []*ledger.Pod {
	var pods []*ledger.Pod
	if v.quota != nil {
		pods = s.under(v.quota)
	}
	for _, share := range v.shares {
		if !share.Node.Free().Fits(share.Need) {
			pods = append(pods, s.ledger.On(share.Node)...)
		}
	}
	return slices.DeleteFunc(pods, func(p *ledger.Pod) bool {
		return p.End() != 0 || p.Lasting() || p.Began() > v.progressed.UnixMicro()
	})
}

// noteKnown runs a configured time-out while a contest's reservation has no known start.
func (c *contest) noteKnown(known bool, now time.Time) {
	if known {
		c.unknownSince = time.Time{}
	} else {
		c.unknownSince = cmp.Or(c.unknownSince, now)
	}
}
