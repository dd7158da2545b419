package queue

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Shortage is a max or a limit that has too little left. Evictions can cure it.
type Shortage struct {
	Queue *Queue
	// Lack is how much must be freed.
	Lack resource.Vector

	allowance *Allowance // nil for a queue's max
	pool      int
}

// Limit reports whether the shortage is of a user's or a group's limit.
func (s *Shortage) Limit() bool { return s.allowance != nil }

// Counts reports whether the quota counts a seat's pods in a pool.
func (s *Shortage) Counts(seat *Seat, pool int) bool {
	if s.allowance != nil {
		return slices.Contains(seat.Allowances, s.allowance)
	}
	return (s.pool == allPools || s.pool == pool) && s.Queue.Holds(seat.Leaf)
}

// Shortage returns the lowest quota that would be passed, in a resource that is
// wanted, with some more in all and some more in one pool; or nil.
func (s *Seat) Shortage(wanted, more, moreInPool resource.Vector, pool int) *Shortage {
	for _, a := range s.Allowances {
		if short := a.quota().shortage(wanted, more); short != nil {
			short.allowance = a
			return short
		}
	}
	for q := s.Leaf; q != nil; q = q.Parent {
		if short := q.quota().shortage(wanted, more); short != nil {
			return short
		}
		if short := q.quotaIn(pool).shortage(wanted, moreInPool); short != nil {
			return short
		}
	}
	return nil
}

func (c *quota) shortage(wanted, more resource.Vector) *Shortage {
	var lack resource.Vector
	for _, bound := range c.cap {
		if over := resource.Sum(c.used.At(bound.ID), more.At(bound.ID)) - bound.Value; over > 0 && wanted.At(bound.ID) > 0 {
			lack.Set(bound.ID, over)
		}
	}
	if lack == nil {
		return nil
	}
	return &Shortage{Queue: c.queue, Lack: lack, pool: c.pool}
}

// Excess returns by how much the queue will be above its own max once its leaving pods have gone, or nil.
func (q *Queue) Excess() *Shortage {
	over := func(c *quota, leaving resource.Vector) *Shortage {
		if len(c.cap) == 0 {
			return nil
		}
		var less resource.Vector
		less.Add(leaving, -1)
		return c.shortage(c.used, less)
	}
	short := over(q.quota(), q.Usage.Total(Leaving))
	for pool := 0; short == nil && pool < len(q.InPool); pool++ {
		short = over(q.quotaIn(pool), q.Usage.In(Leaving, pool))
	}
	return short
}

// Guarantor returns the nearest queue from q upward whose own terms give it a guarantee in a pool, or nil.
func (q *Queue) Guarantor(pool int) *Queue {
	for ; q.Parent != nil; q = q.Parent {
		if q.guaranteedPools&(1<<pool) != 0 {
			return q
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
	return used.Share(s.Leaf.yardstick) / max(s.member.weight, 1.0/fine)
}

// Borrows reports whether the seat may use a pool only because that lends to all.
func (s *Seat) Borrows(pool int) bool { return pool != 0 && s.Leaf.namedPools&(1<<pool) == 0 }
