package queue

import (
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/reason"
)

// promise is the quota that later work must leave for the gang with the reservation.
type promise struct {
	seat  *Seat
	ask   Ask
	pools uint64
}

// Promise sets quota aside for an ask in some pools, in place of any that was. A nil seat ends it.
func (t *Tree) Promise(seat *Seat, ask Ask, pools uint64) {
	if t.promise.seat != nil {
		t.promise.seat.ease()
	}
	t.promise = promise{seat, ask, pools}
}

// keepPromise closes what an ask could use only at the cost of the promise.
func (s *Seat) keepPromise(ask *Ask, verdict *Verdict, why *reason.Reason) {
	p := &s.tree().promise
	for _, a := range s.Allowances {
		if slices.Contains(p.seat.Allowances, a) && p.crowdedOut(a.quota(), ask, why) {
			*verdict = Verdict{Gate: &a.gate, Promised: true}
			return
		}
	}
	for q := s.Leaf.Meet(p.seat.Leaf); q != nil; q = q.Parent {
		if (len(q.cap) > 0 || q.Spec.MaxApplications > 0) && p.crowdedOut(q.quota(), ask, why) {
			*verdict = Verdict{Depths: 1 << q.Depth, Promised: true}
			return
		}
		for pools := verdict.Pools & p.pools & q.cappedPools; pools != 0; pools &= pools - 1 {
			if pool := bits.TrailingZeros64(pools); p.crowdedOut(q.quotaIn(pool), ask, why) {
				verdict.Pools &^= 1 << pool
				verdict.Depths |= 1 << q.Depth
				verdict.Promised = true
			}
		}
	}
}

// crowdedOut reports whether a quota lacks room for both an ask and the promise.
// If so, and why is not nil, it fills why in.
func (p *promise) crowdedOut(c *quota, ask *Ask, why *reason.Reason) bool {
	if ask.Starts && p.ask.Starts && c.applications > 0 && c.started+1 >= c.applications {
		if why != nil {
			*why = c.tooMany()
			why.Ahead = 1
		}
		return true
	}
	for _, bound := range c.cap {
		need, ahead := ask.Request.At(bound.ID), p.ask.Request.At(bound.ID)
		if need > 0 && ahead > 0 && need > bound.Value-c.used.At(bound.ID)-ahead {
			if why != nil {
				*why = c.tooMuch(bound, ask.Request)
				why.Ahead = ahead
			}
			return true
		}
	}
	return false
}

// Meet returns the lowest queue that has both q and other in its subtree.
func (q *Queue) Meet(other *Queue) *Queue {
	for q != other {
		if q.Depth > other.Depth {
			q = q.Parent
		} else {
			other = other.Parent
		}
	}
	return q
}

// Holds reports whether other is q or below it.
func (q *Queue) Holds(other *Queue) bool {
	for other.Depth > q.Depth {
		other = other.Parent
	}
	return other == q
}
