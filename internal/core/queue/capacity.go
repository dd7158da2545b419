package queue

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// capacities are what a queue's terms come to in the present cluster.
type capacities struct {
	// Guarantee and Max are the effective values over all pools that the
	// queue, or one below it, may use.
	Guarantee, Max resource.Vector
	// InPool has the effective values in each pool.
	InPool []PoolCapacity

	cap             resource.Cap    // the absolute max, over all pools
	basis           resource.Vector // what shares are measured against: the guarantee, or the max where there is none
	guaranteedPools uint64          // where the queue's own terms give a guarantee
	reach           uint64          // the pools that count in Max
	// emptied are the resources in which a guarantee is set, and has come to nothing.
	emptied []resource.ID
	weight  float64 // the guarantee as a share of the cluster
}

// PoolCapacity is a queue's effective guarantee and max in one pool.
type PoolCapacity struct {
	// cap is the part of Max that is the queue's own quota. What only comes
	// from above is checked there, and the size of the cluster is no quota.
	cap resource.Cap

	Guarantee, Max resource.Vector

	guaranteed, max shares
	// ceiling is what Max would be in a cluster without end.
	ceiling resource.Vector
	// absolute is the absolute guarantee before any shortage: the queue's own, or
	// the sum of its children's if it has none.
	absolute resource.Vector
	// divided is the sum of the children's guarantees.
	divided   resource.Vector
	divisions []division // by resource, of a queue with children
	keeping
}

// shares is a Capacity with handles for names.
type shares struct {
	every *Share
	byID  []*Share
}

func (s shares) at(id resource.ID) *Share {
	if int(id) < len(s.byID) {
		return s.byID[id]
	}
	return s.every
}

func (s shares) set() bool { return s.every != nil || len(s.byID) > 0 }

func (c Capacity) set() bool { return c.Every != nil || len(c.ByName) > 0 }

func (c Capacity) equal(other Capacity) bool {
	return c.Every == other.Every && maps.Equal(c.ByName, other.ByName)
}

func (t *Tree) shares(c Capacity) shares {
	s := shares{every: c.Every}
	for _, name := range slices.Sorted(maps.Keys(c.ByName)) {
		id := t.names.Add(name)
		share := c.ByName[name]
		for len(s.byID) <= int(id) {
			s.byID = append(s.byID, nil)
		}
		s.byID[id] = &share
	}
	return s
}

// configure reads the terms of a queue that is new, or has new terms.
func (q *Queue) configure() {
	t := q.tree
	terms := &q.Spec.Terms
	q.leave()
	q.policies = newPolicies(&terms.Settings)
	q.capacities = capacities{InPool: make([]PoolCapacity, len(t.Pools))}
	everywhere := t.shares(terms.Max)
	for id, share := range everywhere.byID {
		if share != nil && share.Form == Absolute {
			q.cap = append(q.cap, resource.Max{ID: resource.ID(id), Value: share.Amount})
			everywhere.byID[id] = nil
		}
	}
	if q.Parent != nil {
		q.namedPools = q.Parent.namedPools
	}
	for pool, name := range t.Pools {
		own, named := terms.Pools[name]
		if named {
			q.namedPools |= 1 << pool
		}
		if pool == 0 && !own.Guaranteed.set() {
			own.Guaranteed = terms.Guaranteed
		}
		if pool == 0 && !own.Lendable.set() {
			own.Lendable = terms.Lendable
		}
		if own.Guaranteed.set() {
			q.guaranteedPools |= 1 << pool
		}
		in := &q.InPool[pool]
		in.guaranteed = t.shares(own.Guaranteed)
		in.lendable = t.shares(own.Lendable)
		in.max = everywhere
		if own.Max.set() {
			in.max = t.shares(own.Max)
		}
	}
	q.reach = q.ownReach()
	t.stale = t.stale || q.Parent != nil && q.reach&^q.Parent.reach != 0
	t.stale = t.stale || t.names.Len() != len(t.Root.Max)
	q.join()
}

// Resize works out all capacities again if the pools or the queues have
// changed since the last call, and reports whether it did.
func (t *Tree) Resize(pools []node.Pool) bool {
	t.nodes = pools
	for i := range pools {
		if !t.cluster[i].Equal(pools[i].Capacity) {
			t.cluster[i] = append(t.cluster[i][:0], pools[i].Capacity...)
			t.stale = true
		}
	}
	if !t.stale && t.names.Len() == len(t.Root.Max) {
		return false
	}
	t.stale = false
	t.Resizes++
	t.keeping = 0
	for pool := range t.Pools {
		t.Root.sumAbsolute(pool)
	}
	for pool := range t.Pools {
		root := &t.Root.InPool[pool]
		root.reset(t.names.Len())
		copy(root.Guarantee, t.cluster[pool])
		copy(root.Max, t.cluster[pool])
		for id := range root.ceiling {
			root.ceiling[id] = resource.Unlimited
		}
		t.Root.divide(pool)
		t.Root.findUnlent(pool)
	}
	t.Root.findReach()
	for q := range t.All() {
		t.Work.Look(len(t.Pools))
		q.sumPools()
		q.rememberUsage()
		q.rescaleUsers()
		t.ease(&q.Gate)
	}
	return true
}

func (c *PoolCapacity) reset(resources int) {
	for _, v := range [...]*resource.Vector{&c.Guarantee, &c.Max, &c.ceiling, &c.divided} {
		v.Grow(resources)
		clear(*v)
	}
	c.cap = c.cap[:0]
}

// limit works out a queue's max in one pool from its parent's.
func (q *Queue) limit(pool int) {
	in := &q.InPool[pool]
	above := &q.Parent.InPool[pool]
	in.reset(len(above.Max))
	for i := range above.Max {
		id := resource.ID(i)
		most := above.Max[id]
		ceiling := above.ceiling[id]
		switch share := in.max.at(id); {
		case share == nil:
		case share.Form == Absolute:
			most = min(most, share.Amount)
			ceiling = min(ceiling, share.Amount)
			in.cap = append(in.cap, resource.Max{ID: id, Value: share.Amount})
		default:
			most = percent(most, share.Ratio)
			if most < above.Max[id] || share.Ratio == 0 {
				in.cap = append(in.cap, resource.Max{ID: id, Value: most})
			}
			if ceiling != resource.Unlimited || share.Ratio == 0 {
				ceiling = percent(ceiling, share.Ratio)
			}
		}
		in.Max[id] = min(most, q.cap.At(id))
		in.ceiling[id] = min(ceiling, q.cap.At(id))
	}
}

// Reaches reports whether any pod of the subtree may use a pool.
func (q *Queue) Reaches(pool int) bool { return q.Parent == nil || q.reach&(1<<pool) != 0 }

// ownReach returns the pools that the queue, or a leaf from its template, may use.
func (q *Queue) ownReach() uint64 {
	reach := 1 | q.tree.lending | q.namedPools
	if template := q.Spec.Template; template != nil {
		for pool, name := range q.tree.Pools {
			if _, named := template.Pools[name]; named {
				reach |= 1 << pool
			}
		}
	}
	return reach
}

// findReach works out the reach of a subtree, from below.
func (q *Queue) findReach() uint64 {
	q.reach = q.ownReach()
	for _, child := range q.Children {
		q.reach |= child.findReach()
	}
	return q.reach
}

// sumPools leaves out the pools that are closed to the queue, or their size
// would shrink its share and lift its cap on drivers. Root has them all.
func (q *Queue) sumPools() {
	clear(q.Guarantee)
	clear(q.Max)
	q.emptied = q.emptied[:0]
	for pool := range q.InPool {
		if q.Reaches(pool) {
			q.Guarantee.Add(q.InPool[pool].Guarantee, 1)
			q.Max.Add(q.InPool[pool].Max, 1)
		}
	}
	q.basis.Grow(len(q.Max))
	for i := range q.Max {
		id := resource.ID(i)
		if q.Parent != nil {
			q.Max[id] = min(q.Max[id], q.cap.At(id), q.Parent.Max[id])
		}
		q.basis[id] = q.Guarantee[id]
		if q.Guarantee[id] == 0 {
			q.basis[id] = q.Max[id]
			if q.guaranteedPools != 0 && q.Max[id] > 0 && q.asksFor(id) {
				q.emptied = append(q.emptied, id)
			}
		}
	}
	q.weight = q.Guarantee.Share(q.tree.Root.Max)
}

// asksFor reports whether the queue's terms ask for some of a resource that its parent has to divide.
func (q *Queue) asksFor(id resource.ID) bool {
	for pool := range q.InPool {
		share := q.InPool[pool].guaranteed.at(id)
		if share != nil && (share.Amount > 0 || share.Ratio > 0) && q.Parent.InPool[pool].Guarantee[id] > 0 {
			return true
		}
	}
	return false
}
