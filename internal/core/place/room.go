package place

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// plenty is more members than any node has room for.
const plenty = 1 << 30

// slots is how many of a cohort's members a node has room for, up to a most.
func (t *try) slots(c *Cohort, n *node.Node, most int) int {
	if n.Spec == nil || t.Pools&(1<<n.Pool) == 0 || !n.Free().Fits(c.Size.Request) {
		return 0
	}
	slots := t.room(n).Times(c.Size.Request, most)
	if slots == 0 || t.shuns(c, n) || !t.Admits(t.Request, c, n) {
		return 0
	}
	return slots
}

// shuns keeps a pod off the nodes of a gang with a reservation, if it might conflict with that gang, as by a port.
func (t *try) shuns(c *Cohort, n *node.Node) bool {
	return n.Withholds(t.Exclusive) && !c.Spec.Class.Fast()
}

// AnySuits reports whether any of some nodes is worth a plan for a gang: it has room for a
// member, and nothing that is known rules the plan out.
func (p *Placer) AnySuits(r *Request, limits Limits, last *Failure, nodes iter.Seq[*node.Node]) bool {
	t := try{Placer: p, Request: r, Limits: limits}
	for n := range nodes {
		for i := range r.Cohorts {
			switch {
			case t.slots(&r.Cohorts[i], n, 1) == 0:
			case r.Members > 1:
				return t.covered((*node.Pool).Free)
			case !last.Refused(n):
				return true
			}
		}
	}
	return false
}

// Conceivable is false for a gang that some pools could plainly never hold.
func (p *Placer) Conceivable(r *Request, pools uint64) bool {
	for i := range r.Cohorts {
		c := &r.Cohorts[i]
		holds := false
		for rest := p.Suitable(c) & pools; rest != 0; rest &= rest - 1 {
			holds = holds || p.ledger.Nodes().Pools[bits.TrailingZeros64(rest)].CouldHold(c.Size.Request)
		}
		if !holds {
			return false
		}
	}
	t := try{Placer: p, Request: r, Limits: Limits{Pools: pools}}
	return t.covered(func(pool *node.Pool, id resource.ID) int64 { return max(pool.Capacity.At(id), pool.Free(id)) }) && t.fitsSomeDomain()
}

// fitsSomeDomain is false for a gang that requires one domain, and asks for more than any has in all.
func (t *try) fitsSomeDomain() bool {
	if t.Require() == "" {
		return true
	}
	counted := slices.Clone(t.least)
	for id := range counted {
		leftToConstraints := func(pool node.Pool) bool { return pool.Free(resource.ID(id)) == resource.Unlimited }
		if slices.ContainsFunc(t.ledger.Nodes().Pools, leftToConstraints) {
			counted[id] = 0
		}
	}
	return slices.ContainsFunc(t.ledger.Nodes().Domains(t.Require(), ""), func(domain *node.Group) bool { return counted.FitsIn(domain.Capacity) })
}

// covered reports whether the pools together have as much as the gang asks for, by some measure.
func (t *try) covered(has func(*node.Pool, resource.ID) int64) bool {
	for id, need := range t.least {
		var sum int64
		for rest := t.Pools; rest != 0 && sum < need; rest &= rest - 1 {
			pool := &t.ledger.Nodes().Pools[bits.TrailingZeros64(rest)]
			sum = resource.Sum(sum, has(pool, resource.ID(id)))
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
		c := &t.Cohorts[i]
		slots := 0
		t.candidates(c, t.Pools, func(n *node.Node) bool {
			if t.Members > 1 || !t.Refused(n) {
				slots += t.room(n).Times(c.Size.Request, c.Count())
			}
			return slots >= c.Count()
		}, never)
		if slots < c.Count() {
			t.Cohort = i
			t.Fitted = slots
			return false
		}
	}
	return t.covered((*node.Pool).Free)
}

func never() bool { return false }

// Nearby visits nodes of some pools that have room for a member now, withheld or not:
// more than the gang could need, or all. It may visit one twice.
func (p *Placer) Nearby(r *Request, pools uint64, visit func(*node.Node)) {
	t := try{Placer: p, Request: r, Limits: Limits{Pools: pools}}
	t.nearby(visit)
}

// WithRoom visits the nodes of some pools that have room for a member of one cohort now, withheld or not, until visit returns true.
func (p *Placer) WithRoom(r *Request, c *Cohort, pools uint64, visit func(*node.Node) bool) {
	t := try{Placer: p, Request: r, Limits: Limits{Pools: pools}}
	t.candidates(c, pools, visit, never)
}

func (t *try) nearby(visit func(*node.Node)) {
	for i := range t.Cohorts {
		left := 2 * t.Members
		t.candidates(&t.Cohorts[i], t.Pools, func(n *node.Node) bool {
			visit(n)
			left--
			return left <= 0 && t.Require() == ""
		}, never)
	}
}

// candidates visits the nodes that have room for a member and that its ratings
// admit: guaranteed pools before others, then by preference, then by the node
// policy. It stops when visit returns true, or after a tier when enough does.
func (t *try) candidates(c *Cohort, pools uint64, visit func(*node.Node) bool, enough func() bool) {
	if c.Size.Unknown {
		return
	}
	if pinned := c.Spec.Class.Pinned; pinned != "" {
		if n := t.ledger.Nodes().Lookup(pinned); n != nil && pools&(1<<n.Pool) != 0 && t.slots(c, n, 1) > 0 {
			visit(n)
		}
		return
	}
	each := visit
	if t.Domain != nil || t.Exclusive != 0 {
		each = func(n *node.Node) bool { return t.slots(c, n, 1) > 0 && visit(n) }
	}
	tiers := t.ratingsOf(c).Tiers
	for _, group := range [...]uint64{pools & t.Seat.Preferred, pools &^ t.Seat.Preferred} {
		for _, tier := range tiers {
			for rest := group; rest != 0 && tier.Refusal == ""; rest &= rest - 1 {
				if t.searchPool(c, tier, bits.TrailingZeros64(rest), each) {
					return
				}
			}
			if enough() {
				return
			}
		}
	}
}

func (t *try) searchPool(c *Cohort, tier *node.Tier, pool int, visit func(*node.Node) bool) bool {
	nodes := t.ledger.Nodes()
	request, sketch := c.Size.Request, c.Size.Sketch
	switch {
	case t.AllBind:
		return t.searchSpare(c, tier, pool, visit)
	case t.Lending != 0:
		return nodes.SearchWithheld(tier, pool, request, sketch, t.Binding, visit) || t.searchSpare(c, tier, pool, visit)
	default:
		return t.searchSpare(c, tier, pool, visit) || nodes.SearchWithheld(tier, pool, request, sketch, t.Binding, visit)
	}
}

func (t *try) searchSpare(c *Cohort, tier *node.Tier, pool int, visit func(*node.Node) bool) bool {
	nodes := t.ledger.Nodes()
	if !t.choosing || !nodes.Packs(pool) {
		return nodes.Search(tier, pool, c.Size.Request, c.Size.Sketch, visit)
	}
	return nodes.Pack(tier, pool, c.Size.Request, c.Size.Sketch, visit)
}
