package queue

import (
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Promise is quota that later work must leave for a gang with a reservation.
// Whoever ends one calls Ease on its seat.
type Promise struct {
	Seat  *Seat
	Ask   Ask
	Pools uint64 // where the gang is to run
}

// keepPromises closes the pools that an ask could use only at the cost of the promises.
func (s *Seat) keepPromises(ask *Ask, promises []Promise, verdict Verdict, why *reason.Reason) Verdict {
	for c := range s.quotas(scope{totals: true, pools: verdict.Pools, unkept: ask.Daemon}) {
		closedAlready := c.pool != allPools && verdict.Pools&(1<<c.pool) == 0
		if closedAlready || !c.refusesAfter(promises, ask, why) {
			continue
		}
		if c.pool == allPools {
			verdict = c.closed()
			verdict.Promised = true
			return verdict
		}
		verdict.Pools &^= 1 << c.pool
		verdict.Depths |= 1 << c.queue.Depth
		verdict.Promised = true
	}
	return verdict
}

// refusesAfter reports whether the quota lacks room for an ask once the promises
// that it binds are kept. If so, and why is not nil, it fills why in.
func (c quota) refusesAfter(promises []Promise, ask *Ask, why *reason.Reason) bool {
	starts := c.promised(promises, func(a *Ask) int64 { return a.starts() })
	if ask.Starts && starts > 0 && c.full(starts) {
		if why != nil {
			*why = c.tooMany()
			why.Ahead = starts
		}
		return true
	}
	for _, most := range c.cap() {
		need := ask.Request.At(most.ID)
		ahead := c.promised(promises, func(a *Ask) int64 { return a.Request.At(most.ID) })
		if need > 0 && ahead > 0 && need > c.left(most.ID)-ahead {
			if why != nil {
				*why = c.tooMuch(most, ask.Request)
				why.Ahead = ahead
			}
			return true
		}
	}
	return false
}

// promised sums one measure over the promises that the quota binds.
func (c quota) promised(promises []Promise, measure func(*Ask) int64) int64 {
	var sum int64
	for i := range promises {
		if p := &promises[i]; c.binds(p.Seat, p.Pools) {
			sum = resource.Sum(sum, measure(&p.Ask))
		}
	}
	return sum
}
