package queue

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// quota is one thing that caps a pod: a queue's max over all pools, its max in
// one pool, its limit on a user or a group, or what is left to lend below it. Equal values are the same quota.
type quota struct {
	queue *Queue
	pool  int        // allPools for a total
	limit *Allowance // nil for a queue's max
	// borrower is set for the max of a queue in a pool, less what the queues below it keep from this leaf.
	borrower *Queue
}

const allPools = -1

// scope chooses among the quotas that bind a seat.
type scope struct {
	totals bool   // the limits, and each queue's max over all pools
	pools  uint64 // each queue's max in these
	// unkept leaves out what queues keep for themselves.
	unkept bool
}

var totals = scope{totals: true}

func inPool(pool int) scope { return scope{pools: 1 << pool} }

// quotas yields the quotas that bind the seat's pods: the limits on its user and
// its group, the maxes from its leaf up to root, and what other queues keep. Some may cap nothing.
// Every question about quota goes through here.
func (s *Seat) quotas(within scope) iter.Seq[quota] {
	return func(yield func(quota) bool) {
		if within.totals {
			for _, a := range s.Allowances {
				if !yield(a.quota()) {
					return
				}
			}
		}
		for q := s.Leaf; q != nil; q = q.Parent {
			if within.totals && !yield(q.quota(allPools)) {
				return
			}
			for pools := within.pools; pools != 0; pools &= pools - 1 {
				if !yield(q.quota(bits.TrailingZeros64(pools))) {
					return
				}
			}
		}
		if !within.unkept {
			s.lentQuotas(within.pools&s.tree().keeping, yield)
		}
	}
}

func (s *Seat) lentQuotas(pools uint64, yield func(quota) bool) {
	for ; pools != 0; pools &= pools - 1 {
		for q := s.Leaf.Parent; q != nil; q = q.Parent {
			if !yield(quota{queue: q, pool: bits.TrailingZeros64(pools), borrower: s.Leaf}) {
				return
			}
		}
	}
}

// CappedAlike reports whether the same maxes and limits cap the resources of a request for two seats, in one pool. A nil seat is under none.
func CappedAlike(a, b *Seat, pool int, request resource.Vector) bool {
	return a == b || slices.Equal(a.capping(pool, request), b.capping(pool, request))
}

func (s *Seat) capping(pool int, request resource.Vector) []quota {
	if s == nil {
		return nil
	}
	asked := func(most resource.Max) bool { return request.At(most.ID) > 0 }
	var capping []quota
	for c := range s.quotas(scope{totals: true, pools: 1 << pool, unkept: true}) {
		if slices.ContainsFunc(c.cap(), asked) {
			capping = append(capping, c)
		}
	}
	return capping
}

func (a *Allowance) quota() quota { return quota{queue: a.queue, pool: allPools, limit: a} }

func (q *Queue) quota(pool int) quota { return quota{queue: q, pool: pool} }

// binds reports whether the quota counts a seat's pods in any of some pools.
func (c quota) binds(seat *Seat, pools uint64) bool {
	if c.limit != nil {
		return slices.Contains(seat.Allowances, c.limit)
	}
	return (c.pool == allPools || pools&(1<<c.pool) != 0) && c.queue.Contains(seat.Leaf)
}

func (c quota) cap() resource.Cap {
	switch {
	case c.limit != nil:
		return c.limit.cap
	case c.pool == allPools:
		return c.queue.cap
	case c.borrower != nil:
		return c.lentCap()
	}
	return c.queue.InPool[c.pool].cap
}

func (c quota) used() resource.Vector {
	if c.limit != nil {
		return c.limit.Used
	}
	return c.usage(Used)
}

// usage is for a queue's max alone.
func (c quota) usage(kind Kind) resource.Vector {
	if c.pool == allPools {
		return c.queue.Usage.Total(kind)
	}
	return c.queue.Usage.In(kind, c.pool)
}

// applications returns how many may have started, with 0 for no limit, and how many have.
func (c quota) applications() (most, started int64) {
	switch {
	case c.limit != nil:
		return c.limit.applications, c.limit.Started
	case c.pool == allPools:
		return c.queue.Spec.MaxApplications, c.queue.Started
	}
	return 0, 0
}

// full reports that no application may start, once some that are ahead have.
func (c quota) full(ahead int64) bool {
	most, started := c.applications()
	return most > 0 && started+ahead >= most
}

// left is how much more of a resource the quota admits.
func (c quota) left(id resource.ID) int64 {
	most := c.cap().At(id)
	if most == resource.Unlimited {
		return most
	}
	return most - c.used().At(id)
}

// refuses reports whether an ask would pass the quota. If so, and why is not nil, it fills why in.
func (c quota) refuses(ask *Ask, why *reason.Reason) bool {
	if ask.Starts && c.full(0) {
		if why != nil {
			*why = c.tooMany()
		}
		return true
	}
	capped := c.cap()
	if len(capped) == 0 {
		return false
	}
	most, over := capped.Exceeded(c.used(), ask.Request)
	if over && why != nil {
		*why = c.tooMuch(most, ask.Request)
	}
	return over
}

// closed is the verdict on an ask that the quota, which is a total, refuses.
func (c quota) closed() Verdict {
	if c.limit != nil {
		return Verdict{Gate: &c.limit.gate}
	}
	return Verdict{Depths: 1 << c.queue.Depth}
}

// reason names the quota. A queue's max is named by the given kind.
func (c quota) reason(kindOfMax reason.Kind) reason.Reason {
	if c.limit != nil {
		return reason.Reason{Kind: c.limit.kind, Queue: c.queue.Path, Subject: c.limit.name}
	}
	return reason.Reason{Kind: kindOfMax, Queue: c.queue.Path}
}

func (c quota) tooMany() reason.Reason {
	why := c.reason(reason.MaxApplications)
	why.Resource = reason.Applications
	why.Need = 1
	why.Limit, why.Used = c.applications()
	return why
}

func (c quota) tooMuch(most resource.Max, request resource.Vector) reason.Reason {
	t := c.queue.tree
	why := c.reason(reason.QueueMax)
	why.Resource = t.names.Name(most.ID)
	why.Need = request.At(most.ID)
	why.Used = c.used().At(most.ID)
	why.Limit = most.Value
	if c.pool != allPools {
		why.LimitGrows = most.Value < c.queue.InPool[c.pool].ceiling[most.ID]
		why.Pool = t.poolName(c.pool)
	}
	if c.borrower != nil {
		return c.notLent(why, most.ID)
	}
	return why
}
