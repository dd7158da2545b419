package queue

import (
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Pods that cannot be evicted must never stand in the way of a guarantee. So in each
// resource that any queue is guaranteed in a pool, they run only within their own.

// Guarantees reports whether any queue is guaranteed a resource in a pool.
func (t *Tree) Guarantees(pool int, id resource.ID) bool {
	return t.Root.InPool[pool].divided.At(id) > 0
}

// shelters reports whether unevictable pods need a guarantee of a resource. One of cores or memory
// is of no use without pod slots, and one of devices alone without all three.
func (t *Tree) shelters(pool int, id resource.ID) bool {
	switch {
	case t.Guarantees(pool, id):
		return true
	case t.guaranteesCoresOrMemory(pool):
		return id == resource.Pods
	}
	return id <= resource.Pods && t.guaranteesDevices(pool)
}

func (t *Tree) guaranteesCoresOrMemory(pool int) bool {
	return t.Guarantees(pool, resource.VCore) || t.Guarantees(pool, resource.Memory)
}

func (t *Tree) guaranteesDevices(pool int) bool {
	for id, amount := range t.Root.InPool[pool].divided {
		if amount > 0 && t.names.IsDevice(resource.ID(id)) {
			return true
		}
	}
	return false
}

// passesGuarantee returns the queue whose guarantee in a pool has no room for some
// more unevictable pods, or nil. If there is one, and why is not nil, it fills why in.
func (s *Seat) passesGuarantee(pool int, request resource.Vector, why *reason.Reason) *Queue {
	t := s.tree()
	for i, need := range request {
		id := resource.ID(i)
		if need <= 0 || !t.shelters(pool, id) {
			continue
		}
		g := s.shelter(pool, id, request)
		used := s.spokenFor(g, g.Holder, (*Queue).unevictable)
		if need <= g.Amount-used {
			continue
		}
		if why != nil {
			*why = reason.Reason{
				Kind: reason.Unevictable, Queue: g.Holder.Path, Pool: t.poolName(pool), Resource: t.names.Name(id), Need: need, Used: used, Limit: g.Amount,
				LimitGrows: g.grows(),
			}
		}
		return g.Holder
	}
	return nil
}

// fewestSlots is what any guarantee brings for unevictable pods. On large nodes a small one would else hold none.
const fewestSlots = 10

// shelter returns the guarantee that unevictable pods must fit in. Where there is none, it is the leaf's of nothing.
// The cores that GPUs bring count even for pods with no GPU, and the slots that cores bring for pods with no cores.
func (s *Seat) shelter(pool int, id resource.ID, request resource.Vector) Guarantee {
	t := s.tree()
	g := s.Leaf.Written(pool, id)
	switch {
	case g.Holder != nil:
		return g
	case !t.guaranteesCoresOrMemory(pool):
		g = s.Leaf.Implied(pool, id, t.Root.InPool[pool].divided)
	case id == resource.Pods:
		sources := slices.Clone(request)
		sources.Set(resource.VCore, 1)
		sources.Set(resource.Memory, 1)
		g = s.Leaf.Implied(pool, id, sources)
	}
	if g.Holder == nil {
		return Guarantee{Holder: s.Leaf, pool: pool, id: id, source: id}
	}
	if id == resource.Pods {
		g.Amount = max(g.Amount, fewestSlots)
	}
	return g
}

// CouldShield reports whether some pods could run unevictable in every pool of the seat.
// Of the pods that are unevictable now, it counts only what a function gives for each leaf.
func (s *Seat) CouldShield(request resource.Vector, counted LeafUsage) bool {
	for pools := s.Usable; pools != 0; pools &= pools - 1 {
		pool := bits.TrailingZeros64(pools)
		for i, need := range request {
			id := resource.ID(i)
			if need <= 0 || !s.tree().shelters(pool, id) {
				continue
			}
			g := s.shelter(pool, id, request)
			if need > g.Amount-s.spokenFor(g, g.Holder, counted) {
				return false
			}
		}
	}
	return true
}

// LeafUsage is what some of a leaf's pods have of a resource in a pool.
type LeafUsage func(leaf *Queue, pool int, id resource.ID) int64

func (q *Queue) unevictable(pool int, id resource.ID) int64 {
	return q.Usage.In(Unevictable, pool).At(id)
}

// spokenFor is how much of the seat's guarantee some pods have in and below a queue, or the queues below that are guaranteed.
func (s *Seat) spokenFor(g Guarantee, q *Queue, usage LeafUsage) int64 {
	if len(q.Children) == 0 {
		return usage(q, g.pool, g.id)
	}
	var sum int64
	for _, child := range q.Children {
		own := child.InPool[g.pool].Guarantee.At(g.id)
		if g.source != g.id && child.Guarantees(g.pool, g.source) {
			own = max(own, child.impliedBy(g.pool, g.id, g.source).Amount)
		}
		if g.source == g.id && !child.Contains(s.Leaf) {
			own = max(own, g.besideDevicesOf(child))
		}
		sum = resource.Sum(sum, max(s.spokenFor(g, child, usage), own))
	}
	return sum
}

// besideDevicesOf is the part of a written guarantee that the devices of a queue below its holder bring.
// A queue with half of the holder's GPUs has at most half of the holder's cores.
func (g Guarantee) besideDevicesOf(q *Queue) int64 {
	var most int64
	for i, devices := range q.InPool[g.pool].Guarantee {
		device := resource.ID(i)
		if !q.Guarantees(g.pool, device) || !q.tree.names.IsDevice(device) {
			continue
		}
		part := shrink(g.Amount, devices, g.Holder.InPool[g.pool].Guarantee.At(device))
		most = max(most, min(part, q.impliedBy(g.pool, g.id, device).Amount))
	}
	return most
}
