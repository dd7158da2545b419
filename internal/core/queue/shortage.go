package queue

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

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
		if aside := s.tree().aside[c]; aside != nil {
			added = slices.Clone(added)
			added.Add(aside, 1)
		}
		if short := c.shortage(ask.Request, added); short != nil {
			return short
		}
	}
	return nil
}

// SetAside has Seat.Shortage count some of the quota as used if sign is 1, and no longer if sign is -1.
func (s *Shortage) SetAside(amount resource.Vector, sign int64) {
	t := s.quota.queue.tree
	if t.aside == nil {
		t.aside = map[quota]resource.Vector{}
	}
	sum := t.aside[s.quota]
	sum.Add(amount, sign)
	t.aside[s.quota] = sum
	if sum.Equal(nil) {
		delete(t.aside, s.quota)
	}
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

// Quota names a max or a limit. Equal values are the same one, and the zero value is none.
type Quota struct{ quota }

// Quota is the one that is short.
func (s *Shortage) Quota() Quota { return s.quota.name() }

func (c quota) name() Quota {
	c.borrower = nil
	return Quota{c}
}

// QuotaKey names a max or a limit in any tree, and so outlasts a reload.
type QuotaKey struct {
	queue string
	pool  int
	subject
}

// Key is the zero value for no quota.
func (q Quota) Key() (key QuotaKey) {
	if q.queue != nil {
		key.queue = q.queue.Path
		key.pool = q.pool
	}
	if q.limit != nil {
		key.subject = q.limit.subject
	}
	return key
}

// Awaits returns the quota that an ask waits for in a pool, or nil. It is nil too if
// the ends of other pods would not let the ask start.
func (s *Seat) Awaits(ask *Ask, pool int) *Shortage {
	var why reason.Reason
	if s.Admit(ask, nil, &why).Pools&(1<<pool) != 0 || why.Resource == reason.Applications {
		return nil
	}
	switch why.Kind {
	case reason.QueueMax, reason.UserLimit, reason.GroupLimit, reason.NotLent:
	default:
		return nil
	}
	for c := range s.quotas(scope{totals: true, pools: 1 << pool, unkept: ask.Daemon}) {
		if _, tooLarge := c.cap().Exceeded(nil, ask.Request); tooLarge {
			return nil
		}
	}
	return s.Shortage(ask, ask.Request, ask.Request, pool)
}

// Left is how much of a request the quota has room for now, in the resources that it caps.
func (s *Shortage) Left(request resource.Vector) resource.Vector {
	var left resource.Vector
	for _, most := range s.quota.cap() {
		left.Set(most.ID, max(min(request.At(most.ID), s.quota.left(most.ID)), 0))
	}
	return left
}

// Lacking reports whether the quota has no room for a request now.
func (s *Shortage) Lacking(request resource.Vector) bool {
	return s.quota.refuses(&Ask{Request: request}, nil)
}
