package preempt

import (
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Most waiting gangs are plainly above their guarantee: in the scarcest of the resources that they ask for.
// That is told far more cheaply than a claim, and lasts until their queue uses less or another resource is scarcer.

// Scarcity is a checksum of which resources are scarcer than which, in each pool.
func (p *Preempter) Scarcity() uint64 {
	var sum uint64
	for pool := range p.ledger.Nodes().Pools {
		c := claimant{Preempter: p, pool: pool}
		resources := resource.ID(len(p.ledger.Nodes().Pools[pool].Capacity))
		for id := range resources {
			share := c.freeShare(id)
			for other := range id {
				const prime = 1_000_003
				sum = sum*prime + uint64(compareBools(share < c.freeShare(other), share > c.freeShare(other))+1) //nolint:gosec // It is not negative.
			}
		}
	}
	return sum
}

// PlainlyUnentitled is true only for a gang that has no entitlement in some pools.
func (p *Preempter) PlainlyUnentitled(r *place.Request, pools uint64) bool {
	leaf := r.Seat.Leaf
	if r.Ask.Daemon || isTenantDaemon(r) || leaf.Settings().Intraqueue != queue.NoIntraqueue || p.ledger.Config().Preemption.Balancing {
		return false
	}
	if slices.ContainsFunc(r.Cohorts, func(c place.Cohort) bool { return c.Spec.Worst != nil }) {
		return false // It may need less than it asks for.
	}
	pools &= r.Seat.Usable & r.Seat.Preferred
	if bits.OnesCount64(r.Seat.Usable) > 1 {
		if len(r.Cohorts) > 1 {
			return false // Only some of its members may be for a pool.
		}
		pools &= p.placer.Suitable(&r.Cohorts[0])
	}
	for ; pools != 0; pools &= pools - 1 {
		p.work.Look(1)
		if !(claimant{p, leaf, bits.TrailingZeros64(pools), r.Ask.Request}).plainlyAbove() {
			return false
		}
	}
	return true
}

// plainlyAbove reports that the gang passes its guarantee of the scarcest resource that it asks for, and that no device brings it more.
func (c claimant) plainlyAbove() bool {
	for i, need := range c.ask {
		if id := resource.ID(i); need > 0 && c.ledger.Names().IsDevice(id) && c.leaf.Written(c.pool, id).Admits(need) {
			return false
		}
	}
	return c.excess().stands()
}

// Excess is a gang's need of the scarcest resource that it asks for. The zero value is of no gang, and never stands.
type Excess struct {
	leaf     *queue.Queue
	pool     int
	id       resource.ID
	need     int64
	scarcity uint64
}

func (c claimant) excess() Excess {
	e := Excess{leaf: c.leaf, pool: c.pool}
	var least float64
	for i, need := range c.ask {
		if need <= 0 {
			continue
		}
		if share := c.freeShare(resource.ID(i)); e.need == 0 || share < least {
			e.id = resource.ID(i)
			e.need = need
			least = share
		}
	}
	return e
}

// ExcessOf sums up why a gang is plainly unentitled, given the present Scarcity, so that it can be checked again without
// reading the gang. It returns the zero value if the answer rests on more: on several pools, or on a second resource that is a device.
func (p *Preempter) ExcessOf(r *place.Request, scarcity uint64) Excess {
	usable := r.Seat.Usable
	if bits.OnesCount64(usable) != 1 || !p.PlainlyUnentitled(r, usable) {
		return Excess{}
	}
	e := claimant{p, r.Seat.Leaf, bits.TrailingZeros64(usable), r.Ask.Request}.excess()
	for i, need := range r.Ask.Request {
		if id := resource.ID(i); need > 0 && id != e.id && p.ledger.Names().IsDevice(id) {
			return Excess{}
		}
	}
	e.scarcity = scarcity
	return e
}

// Stands reports whether the gang is still plainly unentitled, if neither it nor the configuration has changed.
func (e Excess) Stands(scarcity uint64) bool { return e.scarcity == scarcity && e.stands() }

func (e Excess) stands() bool {
	g := e.leaf.Written(e.pool, e.id)
	return e.need > 0 && e.id != resource.Pods && g.Holder != nil && !g.Admits(e.need)
}
