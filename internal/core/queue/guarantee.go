package queue

import (
	"github.com/allot-scheduler/allot/internal/resource"
)

// Guarantee is what a queue's work may count on, of one resource in one pool. The zero value is none.
type Guarantee struct {
	// Holder is the queue whose guarantee it is. All the work below it shares it.
	Holder *Queue
	Amount int64
	// ForDevices says that it is only for pods that ask for devices, and that only those count against it.
	ForDevices bool

	pool int
	id   resource.ID
	// source is the resource whose written guarantee this is, or brings it.
	source resource.ID
}

// Used is what counts against the guarantee, without the pods that are leaving.
func (g Guarantee) Used() int64 {
	if g.ForDevices {
		return g.Holder.Usage.In(WithDevices, g.pool).At(g.id)
	}
	return g.Holder.Staying(g.pool, g.id)
}

// Admits reports whether there is a guarantee, and some more fits in it.
func (g Guarantee) Admits(more int64) bool { return g.Holder != nil && more <= g.Amount-g.Used() }

// grows reports whether more nodes could raise a guarantee: it and each above it is relative, or has shrunk to fit, and is below its max.
func (g Guarantee) grows() bool {
	if g.Amount == 0 {
		return false
	}
	for q := g.Holder; q.Parent != nil; q = q.Parent {
		in := &q.InPool[g.pool]
		if amount := in.Guarantee.At(g.source); amount == in.absolute.At(g.source) || amount >= min(in.ceiling.At(g.source), q.cap.At(g.source)) {
			return false
		}
	}
	return true
}

// Guarantees reports whether the queue's own terms give it some of a resource in a pool.
func (q *Queue) Guarantees(pool int, id resource.ID) bool {
	in := &q.InPool[pool]
	return q.Parent != nil && in.Guarantee.At(id) > 0 && in.guaranteed.at(id) != nil
}

// Written returns the guarantee of the nearest queue from q upward whose own terms give one.
func (q *Queue) Written(pool int, id resource.ID) Guarantee {
	for ; q != nil; q = q.Parent {
		if q.Guarantees(pool, id) {
			return Guarantee{Holder: q, Amount: q.InPool[pool].Guarantee[id], pool: pool, id: id, source: id}
		}
	}
	return Guarantee{}
}

// Implied returns what the written guarantees of the resources in a request bring of another, so that they can be used.
//
// A guarantee of a tenth of a pool's GPUs brings a tenth of the cores, the memory and the pod slots of the nodes
// that have GPUs. One of cores or memory brings pod slots likewise. Where a queue names both the device
// and the other resource, its pods with devices come first for what it names.
func (q *Queue) Implied(pool int, id resource.ID, request resource.Vector) Guarantee {
	var best Guarantee
	for i, asked := range request {
		if asked <= 0 {
			continue
		}
		g := q.impliedBy(pool, id, resource.ID(i))
		if g.Holder != nil && (best.Holder == nil || g.Amount-g.Used() > best.Amount-best.Used()) {
			best = g
		}
	}
	return best
}

func (q *Queue) impliedBy(pool int, id, source resource.ID) Guarantee {
	t := q.tree
	device := t.names.IsDevice(source)
	brings := device && id <= resource.Pods || id == resource.Pods && source < resource.Pods
	if !brings {
		return Guarantee{}
	}
	from, named := q.Written(pool, source), q.Written(pool, id)
	if from.Holder == nil {
		return Guarantee{}
	}
	if named.Holder != nil && from.Holder.Contains(named.Holder) {
		if !device {
			return Guarantee{}
		}
		named.ForDevices = true
		return named
	}
	whole := t.cluster[pool]
	beside := whole.At(id)
	if device {
		beside = t.nodes[pool].Beside(source).At(id)
	}
	amount := beside
	if from.Amount < whole.At(source) {
		amount = shrink(beside, from.Amount, whole.At(source))
	}
	return Guarantee{Holder: from.Holder, Amount: amount, ForDevices: device, pool: pool, id: id, source: source}
}

// Guaranteed reports whether a request has guaranteed resources, and fits in what is left of each in one of some pools.
// If it asks for devices, some of those must be guaranteed.
func (s *Seat) Guaranteed(request resource.Vector, pools uint64) bool {
	for pool := range s.tree().Pools {
		if pools&s.Preferred&(1<<pool) != 0 && s.guaranteedIn(request, pool) {
			return true
		}
	}
	return false
}

func (s *Seat) guaranteedIn(request resource.Vector, pool int) bool {
	for id, need := range request {
		if g := s.Leaf.Written(pool, resource.ID(id)); need > 0 && g.Holder != nil && !g.Admits(need) {
			return false
		}
	}
	return s.coverIn(request, pool) == Covered
}

// Cover says how far guarantees reach a request.
type Cover uint8

// The covers, the least first.
const (
	// Uncovered means that no resource of it fits in what is left of a guarantee.
	Uncovered Cover = iota
	// CoveredButDevices means that some does, and that it asks for devices of which none does.
	CoveredButDevices
	// Covered means that some does: a device, if it asks for any.
	Covered
)

// Cover returns the best in any pool.
func (s *Seat) Cover(request resource.Vector) (best Cover) {
	for pool := range s.tree().Pools {
		if s.Preferred&(1<<pool) != 0 {
			best = max(best, s.coverIn(request, pool))
		}
	}
	return best
}

func (s *Seat) coverIn(request resource.Vector, pool int) Cover {
	var fits, asksForDevices bool
	for i, need := range request {
		id := resource.ID(i)
		if need <= 0 {
			continue
		}
		device, admitted := s.tree().names.IsDevice(id), s.Leaf.Written(pool, id).Admits(need)
		if device && admitted {
			return Covered
		}
		fits = fits || admitted
		asksForDevices = asksForDevices || device
	}
	switch {
	case !fits:
		return Uncovered
	case asksForDevices:
		return CoveredButDevices
	}
	return Covered
}
