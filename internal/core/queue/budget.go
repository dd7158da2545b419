package queue

import (
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Budget works out how many of the pods that wait for nodes could start if the
// nodes came. It counts against every absolute max and limit, and against a
// percentage only as far as an absolute max above it sets an end to its growth.
type Budget struct {
	spent  map[budgetKey]*spending
	quotas []*quota
}

type budgetKey struct {
	queue *Queue
	pool  int
	who   subject
}

type spending struct {
	request resource.Vector
	starts  int64
}

// Take admits up to n like asks in one pool, after those taken before, and
// returns how many. If that is fewer than n, the reason says why. At most one
// application starts.
func (b *Budget) Take(s *Seat, pool int, ask *Ask, n int) (int, *reason.Reason) {
	b.collect(s, pool)
	taken := int64(n)
	var why *reason.Reason
	for _, c := range b.quotas {
		spent := b.spending(c)
		if ask.Starts && c.applications > 0 && c.started+spent.starts >= c.applications {
			full := c.tooMany()
			full.Ahead = spent.starts
			return 0, &full
		}
		for _, bound := range c.cap {
			need, ahead := ask.Request.At(bound.ID), spent.request.At(bound.ID)
			if need <= 0 {
				continue
			}
			if fit := max(bound.Value-c.used.At(bound.ID)-ahead, 0) / need; fit < taken {
				full := c.tooMuch(bound, ask.Request)
				full.Ahead = ahead + fit*need
				taken, why = fit, &full
			}
		}
	}
	for _, c := range b.quotas {
		spent := b.spending(c)
		for _, bound := range c.cap {
			spent.request.Set(bound.ID, spent.request.At(bound.ID)+taken*ask.Request.At(bound.ID))
		}
		if ask.Starts && taken > 0 {
			spent.starts++
		}
	}
	return int(taken), why
}

func (b *Budget) collect(s *Seat, pool int) {
	b.quotas = b.quotas[:0]
	for _, a := range s.Allowances {
		b.quotas = append(b.quotas, a.quota())
	}
	for q := s.Leaf; q != nil; q = q.Parent {
		if len(q.cap) > 0 || q.Spec.MaxApplications > 0 {
			b.quotas = append(b.quotas, q.quota())
		}
		if q.Parent == nil {
			break // Root has no ceiling.
		}
		var ceilings resource.Cap
		for i, ceiling := range q.InPool[pool].ceiling {
			if id := resource.ID(i); ceiling < min(q.Parent.InPool[pool].ceiling[id], q.cap.At(id)) {
				ceilings = append(ceilings, resource.Bound{ID: id, Value: ceiling})
			}
		}
		if ceilings != nil {
			in := q.quotaIn(pool)
			in.cap = ceilings
			b.quotas = append(b.quotas, in)
		}
	}
}

func (b *Budget) spending(c *quota) *spending {
	key := budgetKey{c.queue, c.pool, c.who}
	if b.spent[key] == nil {
		if b.spent == nil {
			b.spent = map[budgetKey]*spending{}
		}
		b.spent[key] = &spending{}
	}
	return b.spent[key]
}
