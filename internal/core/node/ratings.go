package node

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Rating is what a class of pods makes of a node, whatever runs there.
type Rating struct {
	Refusal string // why it may not use the node; empty if it may
	Score   int64  // higher is preferred
}

// Tier is the nodes that a class of pods rates alike.
type Tier struct {
	Rating
	ratings *Ratings
	number  int32
	nodes   []int // by pool

	// A tier that searches have passed many other nodes for gets a bit in the
	// nodes' masks, so that they skip whole subtrees.
	bit    uint64
	passed int
}

// Nodes is the number of the tier's nodes in a pool.
func (t *Tier) Nodes(pool int) int { return t.nodes[pool] }

// Ratings caches what a class of pods makes of every node. The index keeps it current.
type Ratings struct {
	// Tiers has the most preferred first. Some may be empty.
	Tiers []*Tier

	pools    int
	rate     func(*Node) Rating
	byNumber []*Tier
	numbers  []int32 // by slot
	index    int32
}

// Rate rates every node. The index calls rate again for each node that
// changes, until Drop or Arrange.
func (x *Index) Rate(rate func(*Node) Rating) *Ratings {
	r := &Ratings{pools: len(x.Pools), rate: rate, numbers: make([]int32, len(x.slots))}
	for n := range x.All() {
		if n.Spec != nil {
			r.add(n)
		}
	}
	x.ratings.Add(r, indexOfRatings)
	return r
}

// Drop stops keeping some ratings current.
func (x *Index) Drop(r *Ratings) {
	x.ratings.Remove(r, indexOfRatings)
	for i, t := range x.marked {
		if t != nil && t.ratings == r {
			x.marked[i] = nil
		}
	}
}

func indexOfRatings(r *Ratings) *int32 { return &r.index }

// Of is the rating of a node that the cluster has.
func (r *Ratings) Of(n *Node) Rating { return r.tierOf(n).Rating }

// Admits reports whether a node that the cluster has may be used.
func (r *Ratings) Admits(n *Node) bool { return r.tierOf(n).Refusal == "" }

// Score is how much a node that the cluster has is preferred.
func (r *Ratings) Score(n *Node) int64 { return r.tierOf(n).Score }

func (r *Ratings) tierOf(n *Node) *Tier { return r.byNumber[r.numbers[n.Slot]] }

func (x *Index) rate(n *Node) {
	for _, r := range x.ratings {
		r.add(n)
	}
}

func (x *Index) unrate(n *Node) {
	for _, r := range x.ratings {
		r.tierOf(n).nodes[n.Pool]--
	}
	n.tiers = 0
}

func (r *Ratings) add(n *Node) {
	rating := r.rate(n)
	at := slices.IndexFunc(r.Tiers, func(t *Tier) bool { return t.Rating == rating || t.Score < rating.Score })
	if at < 0 {
		at = len(r.Tiers)
	}
	if at == len(r.Tiers) || r.Tiers[at].Rating != rating {
		number := int32(len(r.byNumber)) //nolint:gosec // There are fewer ratings than that.
		t := &Tier{Rating: rating, ratings: r, number: number, nodes: make([]int, r.pools)}
		r.Tiers = slices.Insert(r.Tiers, at, t)
		r.byNumber = append(r.byNumber, t)
	}
	t := r.Tiers[at]
	for len(r.numbers) <= n.Slot {
		r.numbers = append(r.numbers, 0)
	}
	r.numbers[n.Slot] = t.number
	t.nodes[n.Pool]++
	n.tiers |= t.bit
}

// Search visits the nodes of one tier and pool that have spare room for a request,
// in the order of the node policy, until visit returns true. Sketch is that of
// the request. Visit must book nothing.
func (x *Index) Search(t *Tier, pool int, request resource.Vector, sketch resource.Sketch, visit func(*Node) bool) bool {
	if t.nodes[pool] == 0 {
		return false
	}
	if t.bit == 0 && t.passed > len(x.slots) {
		x.mark(t)
	}
	return x.Pools[pool].tree.Search(
		func(s *order.Summary) bool { return s.Mask&t.bit == t.bit && s.Sketch.Covers(sketch) },
		func(n *Node) bool {
			x.Visited++
			if t.ratings.numbers[n.Slot] != t.number {
				t.passed++
				return false
			}
			return n.Spare().Fits(request) && visit(n)
		})
}

// mark gives a tier the bit that was given out longest ago. That walks all nodes,
// so it is done only once searches for the tier have passed over as many.
func (x *Index) mark(t *Tier) {
	if last := x.marked[x.nextBit]; last != nil {
		last.bit = 0
	}
	x.marked[x.nextBit] = t
	t.bit = 1 << x.nextBit
	t.passed = 0
	x.nextBit = (x.nextBit + 1) % len(x.marked)
	for n := range x.All() {
		if n.Spec == nil {
			continue
		}
		n.tiers &^= t.bit
		if t.ratings.tierOf(n) == t {
			n.tiers |= t.bit
		}
		summary := n.summary()
		x.Pools[n.Pool].tree.Summarize(&n.entry, &summary)
	}
}
