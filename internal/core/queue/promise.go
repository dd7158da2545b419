package queue

import (
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Promise is quota that later work must leave for a gang with a reservation.
// Whoever ends one calls Ease on its seat.
type Promise struct {
	Seat  *Seat
	Ask   Ask
	Pools uint64 // where the gang is to run
	// Lacks is set for a gang that lacks a quota. It is then promised no wider one.
	Lacks *Shortage
	// Gathered are the quotas that it has lacked before, and keeps meanwhile.
	Gathered []QuotaKey
}

// Promises are those that bind one gang. The zero value is none.
type Promises struct {
	All []Promise
	// Binding has a bit for each of All that counts. One with no seat has ended.
	Binding uint32
}

// covers reports whether the promise is of a quota.
func (p *Promise) covers(c quota) bool {
	switch {
	case p.Seat == nil || !c.binds(p.Seat, p.Pools):
		return false
	case p.Lacks == nil || len(p.Gathered) > 0 && slices.Contains(p.Gathered, c.name().Key()):
		return true
	case p.Lacks.Limit():
		return c == p.Lacks.quota
	}
	return p.Lacks.Queue().Contains(c.queue)
}

// keepPromises closes the pools that an ask could use only at the cost of the promises.
func (s *Seat) keepPromises(ask *Ask, promises *Promises, verdict Verdict, why *reason.Reason) Verdict {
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
// of it are kept. If so, and why is not nil, it fills why in.
func (c quota) refusesAfter(promises *Promises, ask *Ask, why *reason.Reason) bool {
	if most, _ := c.applications(); ask.Starts && most > 0 {
		starts := c.promised(promises, (*Ask).starts)
		if starts > 0 && c.full(starts) {
			if why != nil {
				*why = c.tooMany()
				why.Ahead = starts
			}
			return true
		}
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

// promised sums one measure over the promises of the quota.
func (c quota) promised(promises *Promises, measure func(*Ask) int64) int64 {
	var sum int64
	for rest := promises.Binding; rest != 0; rest &= rest - 1 {
		if p := &promises.All[bits.TrailingZeros32(rest)]; p.covers(c) {
			sum = resource.Sum(sum, measure(&p.Ask))
		}
	}
	return sum
}
