package node

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// changesKept is how many changes of nodes a ranking may lag behind before it is made anew.
	changesKept = 4096
	// mostOffers bounds the memory of all rankings together.
	mostOffers = 1 << 19
)

// packing orders the nodes with GPUs by the worth that a request would cost them. It is all a cache of the mix.
type packing struct {
	mix      Mix
	profiles map[profileKey]*profile
	rankings map[rankingKey]*ranking
	key      []byte
	// changes has the slots of the nodes with GPUs that have changed last, and count all that ever have.
	changes []int
	count   int
}

type rankingKey struct {
	tier    *Tier
	pool    int
	request string
}

// ranking is the offers for one request from the nodes of one tier and pool. It is brought up to date only
// when it is searched, so a decision costs as many offers as nodes have changed since the last of its kind.
type ranking struct {
	rankingKey
	tree   order.Tree[*offer]
	offers []*offer // by slot
	read   int      // changes that it has taken in
}

// offer is a node that has spare room for a request.
type offer struct {
	node  *Node
	entry order.Entry[*offer]
}

// Compare breaks the ties of leads.
func (o *offer) Compare(other *offer) int { return strings.Compare(o.node.Name, other.node.Name) }

// Packs reports whether a pool has nodes with GPUs, and its policy is to pack them.
func (x *Index) Packs(pool int) bool {
	p := &x.Pools[pool]
	return p.gpuNodes > 0 && p.order == PackGPUs
}

// noteChange has the rankings look at a node again.
func (p *packing) noteChange(n *Node) {
	n.worthKnown = false
	if len(p.rankings) == 0 {
		return
	}
	if p.changes == nil {
		p.changes = make([]int, changesKept)
	}
	p.changes[p.count%changesKept] = n.Slot
	n.changed = p.count
	p.count++
}

// Pack is Search for a pool that Packs. Nodes without GPUs come first. The others follow in
// the order of the worth that they would lose, and then of the fullest device and the fullest node.
func (x *Index) Pack(t *Tier, pool int, request resource.Vector, sketch resource.Sketch, visit func(*Node) bool) bool {
	done := false
	stopped := x.Search(t, pool, request, sketch, func(n *Node) bool {
		if n.hasGPUs() || n.last {
			return true
		}
		done = visit(n)
		return done
	})
	if done || !stopped {
		return done
	}
	if x.rankingOf(t, pool, request).tree.Walk(false, func(o *offer) bool { return visit(o.node) }) {
		return true
	}
	return x.Search(t, pool, request, sketch, func(n *Node) bool { return n.last && !n.hasGPUs() && visit(n) })
}

// rankingOf returns a ranking that is up to date.
func (x *Index) rankingOf(t *Tier, pool int, request resource.Vector) *ranking {
	p := &x.packing
	p.key = p.key[:0]
	for _, amount := range request {
		p.key = binary.AppendVarint(p.key, amount)
	}
	r := p.rankings[rankingKey{t, pool, string(p.key)}]
	if r != nil && p.count-r.read <= changesKept {
		x.catchUp(r, request)
		return r
	}
	if p.rankings == nil || len(p.rankings)*len(x.slots) > mostOffers {
		p.rankings = map[rankingKey]*ranking{}
	}
	r = &ranking{rankingKey: rankingKey{t, pool, string(p.key)}, read: p.count}
	p.rankings[r.rankingKey] = r
	for slot := range x.slots {
		x.renew(r, request, slot)
	}
	return r
}

func (x *Index) catchUp(r *ranking, request resource.Vector) {
	p := &x.packing
	for ; r.read < p.count; r.read++ {
		slot := p.changes[r.read%changesKept]
		if n := x.slots[slot]; n == nil || n.changed <= r.read {
			x.renew(r, request, slot)
		}
	}
}

// renew replaces the offer of the node in a slot.
func (x *Index) renew(r *ranking, request resource.Vector, slot int) {
	for len(r.offers) <= slot {
		r.offers = append(r.offers, nil)
	}
	o := r.offers[slot]
	if o != nil && o.entry.Linked() {
		r.tree.Remove(&o.entry)
	}
	n := x.slots[slot]
	if n == nil || !n.hasGPUs() || n.Pool != r.pool || r.tier.ratings.tierOf(n) != r.tier || !n.Spare().Fits(request) {
		return
	}
	if o == nil {
		o = &offer{}
		r.offers[slot] = o
	}
	o.node = n
	x.Visited++
	r.tree.Put(&o.entry, o, x.leadOfOffer(n, request), &order.Summary{})
}

// leadOfOffer has all of an offer's key but the node's name.
func (x *Index) leadOfOffer(n *Node, request resource.Vector) order.Lead {
	p := x.profileOf(n)
	free := x.freeGPUs(n)
	if !n.worthKnown {
		n.worth = p.worth(n.besideGPUs(nil), free)
		n.worthKnown = true
	}
	asked := request.At(n.gpu)
	part := asked % resource.Whole
	takeFullest(free, min(asked-part, int64(len(free))*resource.Whole))
	var worth float64
	var leftOfDevice int64
	if part > 0 && free[emptiest(free)] >= part {
		var at int
		at, worth = p.bestDevice(n.besideGPUs(request), free, part)
		leftOfDevice = free[at] - part
	} else {
		worth = p.worth(n.besideGPUs(request), free)
	}
	loss := int64(coarse(n.worth - worth))
	if n.last {
		loss = math.MaxInt64
	}
	// Among nodes that are as full of GPUs, pods with GPUs fill the cores too, and the others spread out.
	rank := n.rank
	if asked > 0 {
		rank = -rank
	}
	const deviceShift = 48 // past resource.Largest
	fullness := min(leftOfDevice, resource.Whole)<<deviceShift + n.free.At(n.gpu)
	return order.Lead{First: order.OfInt(loss), Second: order.OfInt(fullness), Third: order.OfFloat(rank)}
}
