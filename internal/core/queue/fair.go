package queue

import (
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
