package queue

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// presence says which queues use a pool or wait for it.
type presence struct {
	pods     int64 // in the subtree
	children int64 // that have any
}

// attend counts a pod of the seat in a pool if sign is 1, and no longer if sign is -1.
func (s *Seat) attend(pool int, sign int64) {
	own := &s.Leaf.present[pool]
	own.pods += sign
	if own.pods != max(sign, 0) {
		return
	}
	// The leaf has come or gone, and perhaps its ancestors with it.
	for q := s.Leaf.Parent; q != nil; q = q.Parent {
		q.present[pool].children += sign
		if q.present[pool].children != max(sign, 0) {
			return
		}
	}
}

// EqualShare is a queue's guarantee of a resource in a pool, or its equal share of what a queue above it may have if
// that is more. Each queue's share is divided equally among those of its children that have pods in the pool.
func (q *Queue) EqualShare(of *Queue, pool int, id resource.ID) int64 {
	in := &q.InPool[pool]
	if q == of {
		return in.Max.At(id)
	}
	equal := q.Parent.EqualShare(of, pool, id) / max(q.Parent.present[pool].children, 1)
	return min(max(equal, in.Guarantee.At(id)), in.Max.At(id))
}

// Guaranteed reports whether a request has guaranteed resources, and fits in what is left of each in one of some pools.
func (s *Seat) Guaranteed(request resource.Vector, pools uint64) bool {
	for pool := range s.tree().Pools {
		if pools&s.Preferred&(1<<pool) != 0 && s.guaranteedIn(request, pool) {
			return true
		}
	}
	return false
}

func (s *Seat) guaranteedIn(request resource.Vector, pool int) bool {
	some := false
	for id, need := range request {
		g := s.Leaf.Written(pool, resource.ID(id))
		if need <= 0 || g.Holder == nil {
			continue
		}
		if !g.Admits(need) {
			return false
		}
		some = true
	}
	return some
}

// Withhold counts room that is kept for the seat's work in the order of its queues if sign is 1, and no longer if sign is -1.
func (s *Seat) Withhold(room resource.Vector, sign int64) {
	for q := s.Leaf; q != nil; q = q.Parent {
		q.withheld.Add(room, sign)
	}
}

// withWithheld returns some usage of the queue together with the room that is kept for it.
func (q *Queue) withWithheld(used resource.Vector) resource.Vector {
	if q.withheld.Equal(nil) {
		return used
	}
	sum := slices.Clone(used)
	sum.Add(q.withheld, 1)
	return sum
}
