package queue

import (
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Projection works out how many of the pods that wait for nodes could start if the
// nodes came. It counts against every absolute max and limit. A percentage grows
// with the cluster, so it counts only where an absolute max above it ends that growth.
// The zero value has admitted nothing.
type Projection struct{ admitted map[quota]*admitted }

// admitted is what a projection has counted against one quota.
type admitted struct {
	cap     resource.Cap // the quota's, in a cluster without end
	request resource.Vector
	starts  int64
}

// Admit admits up to n like asks in one pool, after those admitted before, and
// returns how many. If that is fewer than n, the reason says why. At most one
// application starts.
func (p *Projection) Admit(s *Seat, pool int, ask *Ask, n int) (int, *reason.Reason) {
	quotas := s.quotas(scope{totals: true, pools: 1 << pool, unkept: true})
	count := int64(n)
	var why *reason.Reason
	for c := range quotas {
		ahead := p.under(c)
		if ask.Starts && c.full(ahead.starts) {
			why = new(c.tooMany())
			why.Ahead = ahead.starts
			return 0, why
		}
		for _, most := range ahead.cap {
			need := ask.Request.At(most.ID)
			if need <= 0 {
				continue
			}
			left := most.Value - c.used().At(most.ID) - ahead.request.At(most.ID)
			if fit := max(left, 0) / need; fit < count {
				count = fit
				why = new(c.tooMuch(most, ask.Request))
				why.Ahead = ahead.request.At(most.ID) + fit*need
			}
		}
	}
	if count == 0 {
		return 0, why
	}
	for c := range quotas {
		ahead := p.under(c)
		ahead.request.AddTimes(ask.Request, int(count))
		ahead.starts += ask.starts()
	}
	return int(count), why
}

func (p *Projection) under(c quota) *admitted {
	if p.admitted == nil {
		p.admitted = map[quota]*admitted{}
	}
	if p.admitted[c] == nil {
		p.admitted[c] = &admitted{cap: c.ceilings()}
	}
	return p.admitted[c]
}

// ceilings is the cap that the quota would have in a cluster without end. It leaves
// out what another quota on the path caps as low.
func (c quota) ceilings() resource.Cap {
	q := c.queue
	if c.pool == allPools {
		return c.cap()
	}
	if q.Parent == nil {
		return nil
	}
	var ceilings resource.Cap
	for i, ceiling := range q.InPool[c.pool].ceiling {
		id := resource.ID(i)
		if ceiling < min(q.Parent.InPool[c.pool].ceiling[id], q.cap.At(id)) {
			ceilings = append(ceilings, resource.Max{ID: id, Value: ceiling})
		}
	}
	return ceilings
}
