package node

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Rating is what a kind of pod makes of a node, whatever runs there.
type Rating struct {
	Refusal string // why it may not use the node; empty if it may
	Score   int64  // higher is preferred
}

// Tier is the nodes that a sieve rates alike.
type Tier struct {
	Rating
	sieve  *Sieve
	number int32
	nodes  []int // by pool

	// A tier that searches have passed many other nodes for gets a bit in the
	// nodes' masks, so that they skip whole subtrees.
	bit    uint64
	passed int
}

// Nodes is the number of the tier's nodes in a pool.
func (t *Tier) Nodes(pool int) int { return t.nodes[pool] }

// Sieve caches the rating of every node. The index keeps it current.
type Sieve struct {
	// Tiers has the most preferred first. Some may be empty.
	Tiers []*Tier

	index    *Index
	rate     func(*Node) Rating
	byNumber []*Tier
	numbers  []int32 // by slot
	place    int32
}

// NewSieve rates every node. The index calls rate again for each node that
// changes, until Drop or Arrange.
func (x *Index) NewSieve(rate func(*Node) Rating) *Sieve {
	s := &Sieve{index: x, rate: rate, numbers: make([]int32, len(x.slots))}
	for n := range x.All() {
		if n.Spec != nil {
			s.add(n)
		}
	}
	x.sieves.Add(s, sievePlace)
	return s
}

// Drop ends a sieve.
func (x *Index) Drop(s *Sieve) {
	x.sieves.Remove(s, sievePlace)
	for i, t := range x.marked {
		if t != nil && t.sieve == s {
			x.marked[i] = nil
		}
	}
}

func sievePlace(s *Sieve) *int32 { return &s.place }

// Admits reports whether a node that the cluster has may be used.
func (s *Sieve) Admits(n *Node) bool { return s.tierOf(n).Refusal == "" }

// Score is how much a node that the cluster has is preferred.
func (s *Sieve) Score(n *Node) int64 { return s.tierOf(n).Score }

func (s *Sieve) tierOf(n *Node) *Tier { return s.byNumber[s.numbers[n.Slot]] }

func (x *Index) rate(n *Node) {
	for _, s := range x.sieves {
		s.add(n)
	}
}

func (x *Index) unrate(n *Node) {
	for _, s := range x.sieves {
		s.tierOf(n).nodes[n.Pool]--
	}
	n.tiers = 0
}

func (s *Sieve) add(n *Node) {
	rating := s.rate(n)
	at := slices.IndexFunc(s.Tiers, func(t *Tier) bool { return t.Rating == rating || t.Score < rating.Score })
	if at < 0 {
		at = len(s.Tiers)
	}
	if at == len(s.Tiers) || s.Tiers[at].Rating != rating {
		number := int32(len(s.byNumber)) //nolint:gosec // There are fewer ratings than that.
		t := &Tier{Rating: rating, sieve: s, number: number, nodes: make([]int, len(s.index.Pools))}
		s.Tiers, s.byNumber = slices.Insert(s.Tiers, at, t), append(s.byNumber, t)
	}
	t := s.Tiers[at]
	for len(s.numbers) <= n.Slot {
		s.numbers = append(s.numbers, 0)
	}
	s.numbers[n.Slot] = t.number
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
			prefetch.Of(n)
			if t.sieve.numbers[n.Slot] != t.number {
				t.passed++
				return false
			}
			return request.FitsIn(n.free) && visit(n)
		})
}

// mark gives a tier the bit that was given out longest ago. The nodes that
// searches have passed pay for the walk.
func (x *Index) mark(t *Tier) {
	if last := x.marked[x.nextBit]; last != nil {
		last.bit = 0
	}
	x.marked[x.nextBit], t.bit, t.passed = t, 1<<x.nextBit, 0
	x.nextBit = (x.nextBit + 1) % len(x.marked)
	for n := range x.All() {
		if n.Spec == nil {
			continue
		}
		if n.tiers &^= t.bit; t.sieve.tierOf(n) == t {
			n.tiers |= t.bit
		}
		x.Pools[n.Pool].tree.Summarize(&n.entry, &order.Summary{Mask: n.tiers, Sketch: n.free.Sketch()})
	}
}
