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
	causeMoreRoom  = "without room for another member"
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
		if nodes > 0 && rating.Refusal == "" && p.ledger.Nodes().Pools[pool].Offers(c.Size.Request) {
			pools |= 1 << pool
		}
	})
	return pools
}

// MeantFor is Suitable as if there were no windows, or else the pool that the cohort's selector names, whose first node may be yet to come.
func (p *Placer) MeantFor(c *Cohort) uint64 {
	if suitable := p.Suitable(c.unbarred()); suitable != 0 {
		return suitable
	}
	if named := p.ledger.Tree().PoolOf(c.Spec.Selector); named > 0 {
		return 1 << named
	}
	return 0
}

// HasRoom reports whether there is room for a gang within some limits, as far as can be told without a plan.
func (p *Placer) HasRoom(r *Request, limits Limits, last *Failure) bool {
	t := try{Placer: p, Request: r, Limits: limits}
	if last != nil {
		t.Failure = *last // Counting changes none of its memories.
	}
	return t.enough()
}

// NoRoom is the reason of a gang that found no nodes within some limits. The counts
// come from the ratings and from its failure.
func (p *Placer) NoRoom(r *Request, limits Limits, failure *Failure) *reason.Reason {
	failure = p.recount(r, limits, failure)
	c := failure.CohortOf(r)
	why := &reason.Reason{Kind: reason.NoRoom, Request: c.Size.List}
	if r.Members > 1 {
		why.Members = r.Pods()
	}
	if r.Pods() < r.Members {
		why.Request = p.ledger.Names().List(r.Ask.Request)
		why.InAll = true
	}
	why.Window = p.setAside(r, limits, failure)
	if why.Window != nil {
		why.Kind = reason.SetAside
		return why
	}
	withheld := limits.Binding != 0 && p.HasRoom(r, Limits{Pools: limits.Pools}, failure) && !p.HasRoom(r, limits, failure)
	if withheld {
		why.Kind = reason.RoomReserved
		why.Queue = limits.Queue
		why.Start = timeOf(limits.Until)
		return why
	}
	why.Start = timeOf(limits.Start)
	why.Nodes = p.ledger.Nodes().Len()
	why.Subject = r.Require()
	if r.Domain != nil {
		why.Subject = r.Domain.Label
		why.Detail = r.Domain.Value
	}
	if r.Members > 1 {
		why.Need = int64(c.Count())
	}
	if r.Members > 1 && failure != nil {
		why.Used = int64(failure.Fitted)
	}
	why.Refused = p.refusals(c, limits.Pools, failure)
	return why
}

// recount returns a gang's failure with the room that there is now, if too little room is why it would fail.
func (p *Placer) recount(r *Request, limits Limits, failure *Failure) *Failure {
	if failure == nil || r.Members == 1 || r.Require() != "" || failure.Constrained() {
		return failure
	}
	t := p.newTry(r, limits, failure)
	if t.enough() || t.Cohort != failure.Cohort {
		return failure
	}
	return &t.Failure
}

// timeOf is the zero time for 0.
func timeOf(microseconds int64) time.Time {
	if microseconds == 0 {
		return time.Time{}
	}
	return time.UnixMicro(microseconds)
}

// refusals puts each node of the cluster under one cause.
func (p *Placer) refusals(c *Cohort, pools uint64, failure *Failure) []reason.Refusal {
	var refused []reason.Refusal
	if failure != nil && failure.memories != nil {
		refused = slices.Clone(failure.memories[failure.Cohort].causes)
	}
	var rated, full int
	for _, refusal := range refused {
		full -= refusal.Nodes
	}
	p.eachRating(c, func(pool int, rating node.Rating, nodes int) {
		rated += nodes
		switch {
		case rating.Refusal != "":
			refused = reason.Count(refused, rating.Refusal, nodes)
		case pools&(1<<pool) == 0:
			refused = reason.Count(refused, causePool, nodes)
		default:
			full += nodes
		}
	})
	cause := causeRoom
	if c.Count() > 1 {
		cause = causeMoreRoom
	}
	refused = reason.Count(refused, cause, full)
	return reason.Count(refused, causeOtherNode, p.ledger.Nodes().Len()-rated)
}

func (p *Placer) eachRating(c *Cohort, each func(pool int, rating node.Rating, nodes int)) {
	nodes := p.ledger.Nodes()
	if pinned := c.Spec.Class.Pinned; pinned != "" {
		if n := nodes.Lookup(pinned); n != nil && n.Spec != nil {
			each(n.Pool, p.rateUnder(c.bars, c.Spec, n), 1)
		}
		return
	}
	for _, tier := range p.ratingsOf(c).Tiers {
		for pool := range nodes.Pools {
			each(pool, tier.Rating, tier.Nodes(pool))
		}
	}
}
