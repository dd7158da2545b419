package place

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// What rules out a node, apart from the constraints' own causes.
const (
	causeRoom      = "without enough free room"
	causePool      = "in a pool that is closed to the queue or at its max"
	causeCordoned  = "cordoned"
	causeOtherNode = "not the node that the pod names"
)

// Suitable returns the pools that have a node which a cohort may use, and some
// of each resource that it asks for, however full they are.
func (p *Placer) Suitable(c *Cohort) uint64 {
	if c.Size.Unknown {
		return 0
	}
	var pools uint64
	p.eachRating(c, func(pool int, rating node.Rating, nodes int) {
		if nodes > 0 && rating.Refusal == "" && p.ledger.Nodes.Pools[pool].Offers(c.Size.Request) {
			pools |= 1 << pool
		}
	})
	return pools
}

// HasRoom reports whether the nodes of some pools have room for a gang, withheld
// or not, as far as can be told without a plan.
func (p *Placer) HasRoom(r *Request, pools uint64) bool { return p.hasRoom(r, pools, spareFirst) }

func (p *Placer) hasRoom(r *Request, pools uint64, reach reach) bool {
	failed, fitted := r.Failed, r.fitted
	t := try{Placer: p, Request: r, pools: pools, reach: reach}
	enough := t.enough()
	r.Failed, r.fitted = failed, fitted
	return enough
}

// NoRoom is the reason of a gang that found no nodes in some pools. The counts
// come from the sieve and from the plans that failed.
func (p *Placer) NoRoom(r *Request, pools uint64) *reason.Reason {
	c, m := r.Failed, &r.Failed.Memory
	why := &reason.Reason{Kind: reason.NoRoom, Request: c.Size.List, Nodes: p.ledger.Nodes.Len(), Subject: r.Require()}
	if r.Members > 1 {
		why.Members, why.Need, why.Used = r.Members, int64(c.Count()), int64(r.fitted)
	}
	if r.Domain != nil {
		why.Subject, why.Detail = r.Domain.Label, r.Domain.Value
	}
	if v := p.Reservation; v != nil {
		withheld := p.reachOf(r) == spareOnly && p.HasRoom(r, pools) && !p.hasRoom(r, pools, spareOnly)
		if v.Start != 0 && (withheld || v.For(r)) {
			why.Start = time.UnixMicro(v.Start)
		}
		if withheld {
			return &reason.Reason{Kind: reason.RoomReserved, Request: c.Size.List, Members: why.Members, Queue: v.seat.Leaf.Path, Start: why.Start}
		}
	}
	why.Refused = slices.Clone(m.causes)
	rated, full := 0, 0
	for _, refusal := range m.causes {
		full -= refusal.Nodes
	}
	p.eachRating(c, func(pool int, rating node.Rating, nodes int) {
		rated += nodes
		switch {
		case rating.Refusal != "":
			why.Refused = reason.Count(why.Refused, rating.Refusal, nodes)
		case pools&(1<<pool) == 0:
			why.Refused = reason.Count(why.Refused, causePool, nodes)
		default:
			full += nodes
		}
	})
	why.Refused = reason.Count(why.Refused, causeRoom, full)
	why.Refused = reason.Count(why.Refused, causeOtherNode, why.Nodes-rated)
	return why
}

func (p *Placer) eachRating(c *Cohort, each func(pool int, rating node.Rating, nodes int)) {
	if pinned := c.Spec.Class.Pinned; pinned != "" {
		if n := p.ledger.Nodes.Lookup(pinned); n != nil && n.Spec != nil {
			each(n.Pool, p.constraints.Rate(c.Spec, n.Spec), 1)
		}
		return
	}
	for _, tier := range p.sieveOf(c).Tiers {
		for pool := range p.ledger.Nodes.Pools {
			each(pool, tier.Rating, tier.Nodes(pool))
		}
	}
}
