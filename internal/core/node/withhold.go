package node

import (
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// reservation is the room that nodes keep for one waiting gang. A node withholds
// what the gang needs of it, less what its pods will have freed in time. The
// pool's tree has only the room that is spare, so that other work never visits
// a node for room that it may not have.
type reservation struct {
	reserved []*Node
	until    int64 // when the gang is to start; 0 if that is not known
	short    int   // nodes that will not have enough by then
	lost     bool  // a node has changed or gone
}

type withheld struct {
	need, ending, free resource.Vector
	entry              order.Entry[*Node]
	short              bool
}

// Reserve has a node keep room for the reservation that is due at a time, or at
// none with 0. Ending is what the node's pods will have freed by then.
func (x *Index) Reserve(n *Node, need, ending resource.Vector, until int64) {
	x.reserved, x.until = append(x.reserved, n), until
	n.withheld = &withheld{need: need, ending: ending, free: append(resource.Vector(nil), n.free...)}
	x.file(n)
}

// Release ends the reservation.
func (x *Index) Release() {
	for _, n := range x.reserved {
		if n.withheld != nil {
			x.unreserve(n)
			x.file(n)
		}
	}
	x.reservation = reservation{}
}

// Breached reports that the reservation can no longer be kept as it was made.
func (x *Index) Breached() bool { return x.lost || x.short > 0 }

// Reserved reports whether the node is part of the reservation.
func (n *Node) Reserved() bool { return n.withheld != nil }

func (x *Index) unreserve(n *Node) {
	x.Pools[n.Pool].reserved.Remove(&n.withheld.entry)
	n.free, n.withheld = append(n.free[:0], n.withheld.free...), nil
}

// withhold splits the free room that has just been worked out.
func (x *Index) withhold(n *Node) {
	w := n.withheld
	if w.free = append(w.free[:0], n.free...); w.short {
		x.short--
	}
	w.short = false
	for id, free := range w.free {
		if kept := w.need.At(resource.ID(id)) - w.ending.At(resource.ID(id)); kept > 0 && free != resource.Unlimited {
			n.free[id] -= kept
			w.short = w.short || x.until != 0 && kept > free
		}
	}
	if w.short {
		x.short++
	}
	x.Pools[n.Pool].reserved.Put(&w.entry, n, n.lead(), &order.Summary{Sketch: w.free.Sketch()})
}

// SearchWithheld is Search for the nodes that have room for a request only with what they withhold.
func (x *Index) SearchWithheld(t *Tier, pool int, request resource.Vector, sketch resource.Sketch, visit func(*Node) bool) bool {
	return x.Pools[pool].reserved.Search(
		func(s *order.Summary) bool { return s.Sketch.Covers(sketch) },
		func(n *Node) bool {
			x.Visited++
			return t.sieve.numbers[n.Slot] == t.number && request.FitsIn(n.withheld.free) && !request.FitsIn(n.free) && visit(n)
		})
}
