package node

import (
	"iter"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Layout says how nodes are grouped and ordered.
type Layout struct {
	Policies []Policy // one for each pool; pool 0 is the default pool
	PoolOf   func(labels map[string]string) int
}

// Index holds all nodes.
type Index struct {
	Pools []Pool
	// Visited counts the nodes that searches have looked at.
	Visited int64
	// Version changes when a node is set or removed, or loses a fixed or lasting pod.
	Version uint64

	domains map[domainKey][]*Group

	names  *resource.Names
	layout Layout
	byName map[string]*Node
	slots  []*Node
	vacant []int
	freed  *Node // the last to lose a pod, which in a full cluster is the one with room

	ratings order.Bag[*Ratings]
	marked  [64]*Tier // the tier that each bit of a node's mask stands for
	nextBit int

	packing packing
	filings filings
	scratch []int64
}

// NewIndex returns an index with no nodes.
func NewIndex(names *resource.Names, layout Layout) *Index {
	x := &Index{names: names, byName: map[string]*Node{}}
	x.Arrange(layout)
	return x
}

// Arrange files all nodes anew, and drops all ratings and the mix. The caller moves the
// usage of nodes whose pool has changed.
func (x *Index) Arrange(layout Layout) {
	x.changed()
	x.layout = layout
	x.Pools = make([]Pool, len(layout.Policies))
	for i, policy := range layout.Policies {
		x.Pools[i].order = policy.Order
		x.Pools[i].weights = x.weightsOf(policy)
	}
	x.SetMix(Mix{})
	x.ratings = nil
	x.marked = [64]*Tier{}
	for n := range x.All() {
		n.entry = order.Entry[*Node]{}
		n.tiers = 0
		n.Pool = 0
		n.free = n.free[:0]
		if n.withheld != nil {
			n.withheld.entry = order.Entry[*Node]{}
		}
		if n.Spec != nil {
			x.join(n)
			x.file(n)
		}
	}
}

// All yields every node, those that the cluster does not have included.
func (x *Index) All() iter.Seq[*Node] { return x.From(0) }

// From is All, beginning at some node and going round. Any number stands for one.
func (x *Index) From(first int) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i := range x.slots {
			if n := x.slots[(first+i)%len(x.slots)]; n != nil && !yield(n) {
				return
			}
		}
	}
}

// Len is the number of nodes that the cluster has.
func (x *Index) Len() int {
	total := 0
	for i := range x.Pools {
		total += x.Pools[i].Nodes
	}
	return total
}

// Lookup returns a node, or nil.
func (x *Index) Lookup(name string) *Node { return x.byName[name] }

// Named returns a node to book a pod on, whether or not the cluster has it.
func (x *Index) Named(name string) *Node {
	n := x.byName[name]
	if n == nil {
		n = &Node{Name: name}
		if last := len(x.vacant) - 1; last >= 0 {
			n.Slot = x.vacant[last]
			x.vacant = x.vacant[:last]
		} else {
			n.Slot = len(x.slots)
			x.slots = append(x.slots, nil)
		}
		x.byName[name] = n
		x.slots[n.Slot] = n
	}
	return n
}

// Set adds a node or changes it. The caller moves its usage if its pool changes.
func (x *Index) Set(spec *Spec) *Node {
	n := x.Named(spec.Name)
	pool := n.Pool
	x.changed()
	n.profile = nil
	if n.hasGPUs() {
		x.packing.noteChange(n)
	}
	switch old := n.Spec; {
	case old == nil:
	case n.withheld == nil && old.sameRoom(spec) && x.layout.PoolOf(spec.Labels) == pool:
		// Most changes are of labels, taints or conditions, and touch no room.
		tiers := n.tiers
		x.unrate(n)
		n.Spec = spec
		x.rate(n)
		if n.tiers != tiers {
			x.file(n)
		}
		return n
	default:
		x.leave(n)
	}
	n.Spec = spec
	n.uncounted = n.uncounted[:0]
	clear(n.Capacity)
	for _, amount := range spec.Capacity {
		if amount.Value > 0 {
			n.Capacity.Set(x.names.Add(amount.Name), amount.Value)
		}
	}
	for _, name := range spec.Uncounted {
		n.uncounted = append(n.uncounted, x.names.Add(name))
	}
	x.setDevices(n)
	x.join(n)
	if n.Pool != pool && n.entry.Linked() {
		x.Pools[pool].tree.Remove(&n.entry)
	}
	x.file(n)
	return n
}

// Remove records that the cluster no longer has a node. Its pods stay booked on
// it, in the default pool.
func (x *Index) Remove(n *Node) {
	if n.Spec == nil {
		return
	}
	x.changed()
	x.leave(n)
	x.Pools[n.Pool].tree.Remove(&n.entry)
	n.Spec = nil
	n.Capacity = nil
	n.uncounted = nil
	n.Pool = 0
	x.packing.noteChange(n)
	x.setDevices(n)
	x.forgetIfUnused(n)
}

// Book adds a pod's request and devices to a node if sign is 1, and takes them away if sign is -1.
func (x *Index) Book(n *Node, request resource.Vector, devices Assignment, stay Stay, sign int64) {
	n.Used.Add(request, sign)
	n.bookDevices(devices, stay, sign)
	n.pods += int(sign)
	if stay != (Stay{}) {
		x.bookStay(n, request, stay, sign)
	}
	if n.Spec == nil {
		x.forgetIfUnused(n)
		return
	}
	x.file(n)
	if sign < 0 {
		x.freed = n
	}
}

func (x *Index) bookStay(n *Node, request resource.Vector, stay Stay, sign int64) {
	if stay.Fixed {
		n.Fixed.Add(request, sign)
		if sign < 0 {
			x.Version++
		}
	}
	if stay.Lasting {
		n.lasting.Add(request, sign)
		if sign < 0 {
			x.Version++
		}
	}
	if stay.Leaving {
		n.Leaving.Add(request, sign)
	}
	if n.withheld != nil && stay.End != 0 {
		n.withheld.bookEnding(request, stay.End, sign)
	}
}

func (x *Index) changed() {
	x.Version++
	x.domains = nil
}

// PutLast has a node tried after all others that a pod likes as well. With false it undoes that.
func (x *Index) PutLast(n *Node, last bool) {
	n.last = last
	if n.Spec != nil {
		x.file(n)
	}
}

// Emptiest visits the nodes of a pool from the least used on, until visit returns true.
func (x *Index) Emptiest(pool int, visit func(*Node) bool) bool {
	return x.Pools[pool].tree.Walk(x.Pools[pool].order == Binpacking, visit)
}

// MostRoom is the sketch of the greatest free room on any node.
func (x *Index) MostRoom() resource.Sketch {
	var room resource.Sketch
	for i := range x.Pools {
		spare := x.Pools[i].tree.Summary()
		reserved := x.Pools[i].reserved.Summary()
		room = room.Max(spare.Sketch).Max(reserved.Sketch)
	}
	return room
}

// AllRoom is the sketch of the free room of all nodes together.
func (x *Index) AllRoom() resource.Sketch {
	sum := make(resource.Vector, x.names.Len())
	for id := range sum {
		for pool := range x.Pools {
			sum[id] = resource.Sum(sum[id], x.Pools[pool].Free(resource.ID(id)))
		}
	}
	return sum.Sketch()
}

// MayHold is false if no node has that much room free, withheld or not.
func (x *Index) MayHold(need resource.Sketch) bool {
	if n := x.freed; n != nil && n.Spec != nil && n.Free().Sketch().Covers(need) {
		return true
	}
	covers := func(s *order.Summary) bool { return s.Sketch.Covers(need) }
	first := func(*Node) bool { return true }
	for i := range x.Pools {
		if x.Pools[i].reserved.Search(covers, first) || x.Pools[i].tree.Search(covers, first) {
			return true
		}
	}
	return false
}

func (x *Index) forgetIfUnused(n *Node) {
	if n.pods == 0 {
		delete(x.byName, n.Name)
		x.slots[n.Slot] = nil
		x.vacant = append(x.vacant, n.Slot)
	}
}

func (x *Index) join(n *Node) {
	n.Pool = x.layout.PoolOf(n.Spec.Labels)
	x.count(n, 1)
	x.rate(n)
}

func (x *Index) leave(n *Node) {
	x.count(n, -1)
	x.countFree(n, -1)
	if n.withheld != nil {
		x.abandon(n)
	}
	n.free = n.free[:0]
	x.unrate(n)
}

// file puts a node where its usage says.
func (x *Index) file(n *Node) {
	x.countFree(n, -1)
	n.free = append(n.free[:0], n.Capacity...)
	n.free.Add(n.Used, -1)
	for _, id := range n.uncounted {
		n.free.Set(id, resource.Unlimited)
	}
	n.fileDevices()
	n.rank = x.rankOf(n)
	if n.withheld != nil {
		x.withhold(n)
	}
	if n.hasGPUs() {
		n.withholdDevices()
		x.packing.noteChange(n)
	}
	x.countFree(n, 1)
	x.filings.add(n)
	summary := n.summary()
	x.Pools[n.Pool].tree.Put(&n.entry, n, n.lead(), &summary)
}
