package node

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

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
	nodes []*Node
	until int64 // when the gang is to start; 0 if that is not known
	short int   // nodes that will not have enough by then
	lost  bool  // a node has changed or gone
}

// withheld is one node's part in a Withholding.
type withheld struct {
	by                  *Withholding
	need, ending, spare resource.Vector
	entry               order.Entry[*Node]
	short               bool
}

// Withhold has nodes keep room for a gang that is to start at a time, or at no
// known time with 0. None of the nodes may be withholding already.
func (x *Index) Withhold(shares []Share, until int64) *Withholding {
	w := &Withholding{until: until}
	for _, share := range shares {
		w.nodes = append(w.nodes, share.Node)
		share.Node.withheld = &withheld{by: w, need: share.Need, ending: slices.Clone(share.Ending)}
		x.file(share.Node)
	}
	return w
}

// Release ends a withholding.
func (x *Index) Release(w *Withholding) {
	for _, n := range w.nodes {
		if n.withheld != nil && n.withheld.by == w {
			x.unreserve(n)
			x.file(n)
		}
	}
}

// Breached reports that the nodes will not have the room in time after all.
func (w *Withholding) Breached() bool { return w.lost || w.short > 0 }

// Reserved reports whether the node is part of a withholding.
func (n *Node) Reserved() bool { return n.withheld != nil }

func (x *Index) unreserve(n *Node) {
	x.Pools[n.Pool].reserved.Remove(&n.withheld.entry)
	n.withheld = nil
}

// withhold works out what is spare of a node's free room, after that has changed.
func (x *Index) withhold(n *Node) {
	w := n.withheld
	if w.short {
		w.by.short--
	}
	w.short = false
	w.spare = append(w.spare[:0], n.free...)
	for id, free := range n.free {
		kept := w.need.At(resource.ID(id)) - w.ending.At(resource.ID(id))
		if kept > 0 && free != resource.Unlimited {
			w.spare[id] -= kept
			w.short = w.short || w.by.until != 0 && kept > free
		}
	}
	if w.short {
		w.by.short++
	}
	x.Pools[n.Pool].reserved.Put(&w.entry, n, n.lead(), &order.Summary{Sketch: n.Free().Sketch()})
}

// SearchWithheld is Search for the nodes that have room for a request only with what they withhold.
func (x *Index) SearchWithheld(t *Tier, pool int, request resource.Vector, sketch resource.Sketch, visit func(*Node) bool) bool {
	return x.Pools[pool].reserved.Search(
		func(s *order.Summary) bool { return s.Sketch.Covers(sketch) },
		func(n *Node) bool {
			x.Visited++
			return t.ratings.tierOf(n) == t && n.Free().Fits(request) && !n.Spare().Fits(request) && visit(n)
		})
}
