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

// shelters reports whether unevictable pods need a guarantee of a resource. One of cores or memory is of no use without pod slots.
func (t *Tree) shelters(pool int, id resource.ID) bool {
	return t.Guarantees(pool, id) || id == resource.Pods && (t.Guarantees(pool, resource.VCore) || t.Guarantees(pool, resource.Memory))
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
		used := g.Holder.spokenFor(pool, id)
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
func (s *Seat) shelter(pool int, id resource.ID, request resource.Vector) Guarantee {
	g := s.Leaf.Written(pool, id)
	if g.Holder == nil && id == resource.Pods {
		// Cores and memory bring slots for pods that ask for neither too.
		sources := slices.Clone(request)
		sources.Set(resource.VCore, 1)
		sources.Set(resource.Memory, 1)
		g = s.Leaf.Implied(pool, id, sources)
		if g.Holder != nil {
			g.Amount = max(g.Amount, fewestSlots)
		}
	}
	if g.Holder == nil {
		g.Holder = s.Leaf
	}
	return g
}

// CouldShield reports whether some pods could run unevictable in every pool of the seat, if the leaf had no others that do.
func (s *Seat) CouldShield(request resource.Vector) bool {
	for pools := s.Usable; pools != 0; pools &= pools - 1 {
		pool := bits.TrailingZeros64(pools)
		for i, need := range request {
			id := resource.ID(i)
			if need <= 0 || !s.tree().shelters(pool, id) {
				continue
			}
			g := s.shelter(pool, id, request)
			if need > g.Amount-g.Holder.InPool[pool].divided.At(id) {
				return false
			}
		}
	}
	return true
}

// spokenFor is how much of a queue's guarantee unevictable pods have, or the queues below it are guaranteed.
func (q *Queue) spokenFor(pool int, id resource.ID) int64 {
	if len(q.Children) == 0 {
		return q.Usage.In(Unevictable, pool).At(id)
	}
	var sum int64
	for _, child := range q.Children {
		sum = resource.Sum(sum, max(child.spokenFor(pool, id), child.InPool[pool].Guarantee.At(id)))
	}
	return sum
}
