package queue

import "github.com/allot-scheduler/allot/internal/resource"

// Shortage is a max or a limit that has too little left. Evictions can cure it.
type Shortage struct {
	// Lack is how much must be freed.
	Lack  resource.Vector
	quota quota
}

// Queue is the queue whose max or limit it is.
func (s *Shortage) Queue() *Queue { return s.quota.queue }

// Limit reports whether the shortage is of a user's or a group's limit.
func (s *Shortage) Limit() bool { return s.quota.limit != nil }

// Counts reports whether the quota counts a seat's pods in a pool.
func (s *Shortage) Counts(seat *Seat, pool int) bool { return s.quota.binds(seat, 1<<pool) }

// Shortage returns the first quota that the seat would pass, in a resource of
// an ask, if it used some more in all and some more in one pool. It is nil if there is none.
func (s *Seat) Shortage(ask *Ask, more, moreInPool resource.Vector, pool int) *Shortage {
	for c := range s.quotas(scope{totals: true, pools: 1 << pool, unkept: ask.Daemon}) {
		added := more
		if c.pool != allPools {
			added = moreInPool
		}
		if short := c.shortage(ask.Request, added); short != nil {
			return short
		}
	}
	return nil
}

func (c quota) shortage(wanted, more resource.Vector) *Shortage {
	var lack resource.Vector
	for _, most := range c.cap() {
		over := resource.Sum(c.used().At(most.ID), more.At(most.ID)) - most.Value
		if over > 0 && wanted.At(most.ID) > 0 {
			lack.Set(most.ID, over)
		}
	}
	if lack == nil {
		return nil
	}
	return &Shortage{lack, c}
}

// Excess returns by how much the queue will be above its own max once its leaving pods have gone, or nil.
func (q *Queue) Excess() *Shortage {
	for pool := allPools; pool < len(q.InPool); pool++ {
		c := q.quota(pool)
		var less resource.Vector
		less.Add(c.usage(Leaving), -1)
		if short := c.shortage(c.used(), less); short != nil {
			return short
		}
	}
	return nil
}

// Staying is what the queue uses of a resource in a pool, without the pods that are leaving.
func (q *Queue) Staying(pool int, id resource.ID) int64 {
	return q.Usage.In(Used, pool).At(id) - q.Usage.In(Leaving, pool).At(id)
}

// UserUsage is what the seat's user has in a leaf that preempts by user limit. It is to be read only.
func (s *Seat) UserUsage() resource.Vector { return s.member.used }

// UserShare is some usage as a share of that leaf, over the user's weight.
func (s *Seat) UserShare(used resource.Vector) float64 {
	return used.Share(s.Leaf.basis) / max(s.member.weight, 1.0/fine)
}

// Borrows reports whether the seat may use a pool only because that lends to all.
func (s *Seat) Borrows(pool int) bool { return pool != 0 && s.Leaf.namedPools&(1<<pool) == 0 }
