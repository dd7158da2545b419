package node

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// MaxWithholdings is how many there may be at a time.
const MaxWithholdings = 32

// Withholdings is a set of them, with a bit for the number of each.
type Withholdings uint32

// Share is what a waiting gang needs of one node.
type Share struct {
	Node *Node
	Need resource.Vector
	// Ending is what the node's pods will have freed by the gang's start.
	Ending resource.Vector
}

// Withholding is the room that some nodes keep for one waiting gang. Each keeps
// what the gang needs of it, less what its pods will have freed in time.
//
// A pool's tree has only the room that is spare, so that other work never visits
// a node for room that it may not have.
type Withholding struct {
	bit   Withholdings
	nodes []*Node
	until int64 // when the gang is to start; 0 if that is not known
	short int   // nodes that will not have enough by then
	lost  bool  // a node has changed or gone
	idle  resource.Vector

	version uint64
}

// withheld is what one node keeps.
type withheld struct {
	portions []*portion // the one that is needed first, first
	by       Withholdings
	spare    resource.Vector
	entry    order.Entry[*Node]
	// Lines that are tried in a row are mostly bound alike. So this keeps what Beside has last answered, until the room changes.
	lastAsked Withholdings
	lastLeft  resource.Vector
}

// portion is one node's part in a Withholding.
type portion struct {
	of                 *Withholding
	need, ending, idle resource.Vector
	short              bool
}

// Withhold has nodes keep room for a gang that is to start at a time, or at no
// known time with 0. No other withholding in force may have the number.
func (x *Index) Withhold(number int, shares []Share, until int64) *Withholding {
	w := &Withholding{bit: 1 << number, until: until}
	later := func(p *portion) bool { return until != 0 && (p.of.until == 0 || p.of.until > until) }
	for _, share := range shares {
		n := share.Node
		w.nodes = append(w.nodes, n)
		if n.withheld == nil {
			n.withheld = &withheld{}
		}
		at := slices.IndexFunc(n.withheld.portions, later)
		if at < 0 {
			at = len(n.withheld.portions)
		}
		n.withheld.portions = slices.Insert(n.withheld.portions, at, &portion{of: w, need: share.Need, ending: slices.Clone(share.Ending)})
		n.withheld.by |= w.bit
		x.file(n)
	}
	return w
}

// Release ends a withholding.
func (x *Index) Release(w *Withholding) {
	for _, n := range w.nodes {
		if !n.Withholds(w.bit) {
			continue
		}
		n.withheld.portions = slices.DeleteFunc(n.withheld.portions, func(p *portion) bool { return p.of == w })
		n.withheld.by &^= w.bit
		if n.withheld.by == 0 {
			x.unreserve(n)
		}
		x.file(n)
	}
}

// Breached reports that the nodes will not have the room in time after all.
func (w *Withholding) Breached() bool { return w.lost || w.short > 0 }

// Idle is the room that is kept, and free now. It is to be read only.
func (w *Withholding) Idle() resource.Vector { return w.idle }

// Version changes whenever the room of its nodes does.
func (w *Withholding) Version() uint64 { return w.version }

// Reserved reports whether the node is part of any withholding.
func (n *Node) Reserved() bool { return n.withheld != nil }

// Withholds reports whether the node is part of any of some withholdings.
func (n *Node) Withholds(some Withholdings) bool { return n.withheld != nil && n.withheld.by&some != 0 }

// Beside is the free room that some withholdings leave. It is the node's own, and good until the next call.
func (n *Node) Beside(some Withholdings) Room {
	switch {
	case !n.Withholds(some):
		return n.Free()
	case n.withheld.by&^some == 0:
		return n.Spare()
	}
	w := n.withheld
	if w.lastAsked != w.by&some {
		w.lastAsked = w.by & some
		w.lastLeft = n.leftBy(some, w.lastLeft)
	}
	return Room{w.lastLeft, n.devices}
}

// Gathered is the free room that some withholdings keep, with what they need of the room that leaving pods are about to free.
func (n *Node) Gathered(some Withholdings) resource.Vector {
	gathered := n.Promised(some)
	left := n.leftBy(some, nil)
	for i := range gathered {
		id := resource.ID(i)
		soon := resource.Sum(n.free.At(id), n.Leaving.At(id))
		gathered[id] = min(gathered[id], max(soon-max(left.At(id), 0), 0))
	}
	return gathered
}

// Promised is all that the gangs of some withholdings will take of the node.
func (n *Node) Promised(some Withholdings) resource.Vector {
	var sum resource.Vector
	for i := 0; n.Withholds(some) && i < len(n.withheld.portions); i++ {
		if p := n.withheld.portions[i]; p.of.bit&some != 0 {
			sum.Add(p.need, 1)
		}
	}
	return sum
}

// leftBy puts into a buffer what some withholdings leave of the free room. Each gang needs its
// room beside those before it, and counts on all that will have ended by then.
func (n *Node) leftBy(some Withholdings, buffer resource.Vector) resource.Vector {
	left := append(buffer[:0], n.free...)
	for i, free := range n.free {
		id := resource.ID(i)
		var needed int64
		for _, p := range n.withheld.portions {
			if p.of.bit&some != 0 && free != resource.Unlimited {
				needed += p.need.At(id)
				left[id] = min(left[id], free-needed+p.ending.At(id))
			}
		}
	}
	return left
}

// bookEnding counts a pod that ends at a time for the gangs that start no sooner.
func (w *withheld) bookEnding(request resource.Vector, end, sign int64) {
	for _, p := range w.portions {
		if end <= p.of.until {
			p.ending.Add(request, sign)
		}
	}
}

// abandon takes a node that has changed or gone out of all its withholdings.
func (x *Index) abandon(n *Node) {
	for _, p := range n.withheld.portions {
		p.of.lost = true
		p.of.version++
		p.of.idle.Add(p.idle, -1)
	}
	x.unreserve(n)
}

func (x *Index) unreserve(n *Node) {
	x.Pools[n.Pool].reserved.Remove(&n.withheld.entry)
	n.withheld = nil
}

// withhold works out what is spare of a node's free room, after that has changed.
func (x *Index) withhold(n *Node) {
	w := n.withheld
	for _, p := range w.portions {
		p.measure(n.free)
	}
	w.lastAsked = 0
	w.spare = n.leftBy(w.by, w.spare)
	x.Pools[n.Pool].reserved.Put(&w.entry, n, n.lead(), &order.Summary{Sketch: n.Free().Sketch()})
}

// measure keeps a withholding's totals true to the free room of the portion's node.
func (p *portion) measure(free resource.Vector) {
	p.of.version++
	if p.short {
		p.of.short--
	}
	p.of.idle.Add(p.idle, -1)
	p.short = false
	for i, need := range p.need {
		id := resource.ID(i)
		kept := need - p.ending.At(id)
		p.idle.Set(id, max(min(kept, free.At(id)), 0))
		p.short = p.short || p.of.until != 0 && kept > 0 && kept > free.At(id)
	}
	if p.short {
		p.of.short++
	}
	p.of.idle.Add(p.idle, 1)
}

// SearchWithheld is Search for the nodes that have room for a request only with what they withhold. It leaves what some withholdings keep.
func (x *Index) SearchWithheld(t *Tier, pool int, request resource.Vector, sketch resource.Sketch, binding Withholdings, visit func(*Node) bool) bool {
	return x.Pools[pool].reserved.Search(
		func(s *order.Summary) bool { return s.Sketch.Covers(sketch) },
		func(n *Node) bool {
			x.Visited++
			return t.ratings.tierOf(n) == t && !n.Spare().Fits(request) && n.Beside(binding).Fits(request) && visit(n)
		})
}
