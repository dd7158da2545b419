package node

import (
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Pool is the nodes of one pool.
type Pool struct {
	Nodes    int
	Capacity resource.Vector
	// OutOfSlots counts the nodes that have as many pods as they may.
	OutOfSlots int

	free      resource.Vector // an overdrawn node counts as having none
	uncounted resource.Vector // nodes that leave each resource to the constraints
	largest   resource.Vector // no node has ever had more
	gpuNodes  int
	order     Order
	weights   []weight
	beside    map[resource.ID]resource.Vector
	tree      order.Tree[*Node]
	reserved  order.Tree[*Node] // the nodes that withhold room, by all that is free
}

// CouldHold is false if no node of the pool is large enough for a request.
func (p *Pool) CouldHold(request resource.Vector) bool {
	for i, value := range request {
		if id := resource.ID(i); value > p.largest.At(id) && p.uncounted.At(id) == 0 {
			return false
		}
	}
	return true
}

// Free is at least the free room of the pool's nodes together, in one resource.
func (p *Pool) Free(id resource.ID) int64 {
	if p.uncounted.At(id) > 0 {
		return resource.Unlimited
	}
	return p.free.At(id)
}

// Beside is the capacity of the nodes that have a device.
func (p *Pool) Beside(device resource.ID) resource.Vector { return p.beside[device] }

// Offers reports whether the pool has some of everything that a request asks for.
func (p *Pool) Offers(request resource.Vector) bool {
	for i, value := range request {
		if id := resource.ID(i); value > 0 && p.Capacity.At(id) == 0 && p.uncounted.At(id) == 0 {
			return false
		}
	}
	return true
}

func (x *Index) count(n *Node, sign int64) {
	pool := &x.Pools[n.Pool]
	pool.Nodes += int(sign)
	if n.hasGPUs() {
		pool.gpuNodes += int(sign)
	}
	pool.Capacity.Add(n.Capacity, sign)
	pool.largest.Raise(n.Capacity)
	for i, amount := range n.Capacity {
		if id := resource.ID(i); amount > 0 && x.names.IsDevice(id) {
			pool.countBeside(id, n.Capacity, sign)
		}
	}
	for _, id := range n.uncounted {
		pool.uncounted.Set(id, pool.uncounted.At(id)+sign)
	}
}

func (p *Pool) countBeside(device resource.ID, capacity resource.Vector, sign int64) {
	if p.beside == nil {
		p.beside = map[resource.ID]resource.Vector{}
	}
	sum := p.beside[device]
	sum.Add(capacity, sign)
	p.beside[device] = sum
}

func (x *Index) countFree(n *Node, sign int64) {
	if n.OutOfSlots() {
		x.Pools[n.Pool].OutOfSlots += int(sign)
	}
	sum := &x.Pools[n.Pool].free
	sum.Grow(len(n.free))
	for id, amount := range n.free {
		if amount > 0 && amount != resource.Unlimited {
			(*sum)[id] += sign * amount
		}
	}
}
