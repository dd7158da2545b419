package place

import (
	"math/bits"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// reach is the room that a gang may use, while some is withheld for another.
type reach uint8

const (
	spareOnly     reach = iota
	spareFirst          // it comes no later in order than the gang with the reservation
	withheldFirst       // it ends in time
)

func (p *Placer) reachOf(r *Request) reach {
	switch promised := p.Reservation; {
	case promised == nil:
	case !r.Ask.Behind:
		return spareFirst
	case p.EndsInTime(r):
		return withheldFirst
	}
	return spareOnly
}

// EndsInTime reports whether a gang that started now would have ended by the promised start.
func (p *Placer) EndsInTime(r *Request) bool {
	return r.Bound > 0 && !r.Ask.Daemon && p.Reservation != nil && p.ledger.Now+r.Bound.Microseconds() <= p.Reservation.Start
}

// Awaits reports whether a gang has a promised start that is yet to come.
func (p *Placer) Awaits(r *Request) bool {
	return p.Reservation.For(r) && p.Reservation.Start > p.ledger.Now
}

func (r reach) room(n *node.Node) resource.Vector {
	if r == spareOnly {
		return n.Spare()
	}
	return n.Free()
}

// Admits reports whether a cohort may use a node that the cluster has, apart from room, pools and other pods.
func (p *Placer) Admits(r *Request, c *Cohort, n *node.Node) bool {
	if c.Size.Unknown || !r.Domain.Has(n) {
		return false
	}
	if pinned := c.Spec.Class.Pinned; pinned != "" {
		return n.Name == pinned && p.constraints.Rate(c.Spec, n.Spec).Refusal == ""
	}
	return p.sieveOf(c).Admits(n)
}

// slots is how many of a cohort's members a node has room for.
func (t *try) slots(c *Cohort, n *node.Node, most int) int {
	if n.Spec == nil || t.pools&(1<<n.Pool) == 0 {
		return 0
	}
	slots := c.Size.Request.Times(t.reach.room(n), most)
	if slots == 0 || t.shuns(c, n) || !t.Admits(t.Request, c, n) {
		return 0
	}
	return slots
}

// shuns keeps a pod that may conflict with the reserving gang, as by a port, off its nodes.
func (t *try) shuns(c *Cohort, n *node.Node) bool {
	return t.reach == spareOnly && n.Reserved() && t.Reservation.touchy && !c.Spec.Class.Fast()
}

// MayFit is false if no node has room for any member of a gang, withheld or not.
func (p *Placer) MayFit(r *Request) bool { return p.ledger.Nodes.MayHold(r.Smallest()) }

// Suits reports whether a node is worth a plan for a gang: it has room for a
// member, and nothing that is known rules the plan out.
func (p *Placer) Suits(r *Request, pools uint64, n *node.Node) bool {
	t := try{Placer: p, Request: r, pools: pools, reach: p.reachOf(r)}
	for i := range r.Cohorts {
		if c := &r.Cohorts[i]; t.slots(c, n, 1) > 0 {
			return r.Members == 1 && !c.refused.Has(n) || r.Members > 1 && t.covered((*node.Pool).Free)
		}
	}
	return false
}

// covered reports whether the pools together have as much as the gang asks for, by some measure.
func (t *try) covered(has func(*node.Pool, resource.ID) int64) bool {
	for i, need := range t.Ask.Request {
		var sum int64
		for rest := t.pools; rest != 0 && sum < need; rest &= rest - 1 {
			sum = resource.Sum(sum, has(&t.ledger.Nodes.Pools[bits.TrailingZeros64(rest)], resource.ID(i)))
		}
		if sum < need {
			return false
		}
	}
	return true
}

// enough counts the room for each cohort on its own, which costs far less than a
// plan that fails. It is false only for a gang that cannot be placed.
func (t *try) enough() bool {
	for i := range t.Cohorts {
		c, slots := &t.Cohorts[i], 0
		t.candidates(c, t.pools, func(n *node.Node) bool {
			if t.Members > 1 || !c.refused.Has(n) {
				slots += c.Size.Request.Times(t.reach.room(n), c.Count())
			}
			return slots >= c.Count()
		}, never)
		if slots < c.Count() {
			t.Failed, t.fitted = c, slots
			return false
		}
	}
	return t.covered((*node.Pool).Free)
}

func never() bool { return false }

// candidates visits the nodes that have room for a member and that its sieve
// admits: guaranteed pools before others, then by preference, then by the node
// policy. It stops when visit returns true, or after a tier when enough does.
func (t *try) candidates(c *Cohort, pools uint64, visit func(*node.Node) bool, enough func() bool) {
	nodes, size := t.ledger.Nodes, c.Size
	if size.Unknown {
		return
	}
	if pinned := c.Spec.Class.Pinned; pinned != "" {
		if n := nodes.Lookup(pinned); n != nil && pools&(1<<n.Pool) != 0 && t.slots(c, n, 1) > 0 {
			visit(n)
		}
		return
	}
	each := visit
	if t.Domain != nil || t.Reservation != nil && t.Reservation.touchy {
		each = func(n *node.Node) bool { return t.slots(c, n, 1) > 0 && visit(n) }
	}
	tiers := t.sieveOf(c).Tiers
	for _, group := range [...]uint64{pools & t.Seat.Preferred, pools &^ t.Seat.Preferred} {
		for _, tier := range tiers {
			for rest := group; rest != 0 && tier.Refusal == ""; rest &= rest - 1 {
				pool := bits.TrailingZeros64(rest)
				if t.reach == withheldFirst && nodes.SearchWithheld(tier, pool, size.Request, size.Sketch, each) ||
					nodes.Search(tier, pool, size.Request, size.Sketch, each) ||
					t.reach == spareFirst && nodes.SearchWithheld(tier, pool, size.Request, size.Sketch, each) {
					return
				}
			}
			if enough() {
				return
			}
		}
	}
}
