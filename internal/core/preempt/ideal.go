package preempt

import (
	"cmp"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// share is a queue in one resource of one pool, for YARN's fixpoint.
type share struct {
	min, max, used, pending int64
	disabled                bool // a leaf whose pods are no victims
	children                []share

	protected int64 // what it has above its min that cannot be taken
	ideal     int64
	account   *account
}

// protect works out the protected excess from below, and returns the excess that can be taken.
func (s *share) protect() int64 {
	excess := max(s.used-s.min, 0)
	var takeable int64
	for i := range s.children {
		takeable += s.children[i].protect()
	}
	if len(s.children) == 0 && !s.disabled {
		takeable = excess
	}
	takeable = min(takeable, excess)
	s.protected = excess - takeable
	return takeable
}

// divide shares out an ideal among the queues below. Each first gets what it
// uses of its guarantee and what cannot be taken from it. The rest goes to those
// that want more, by their guarantees, and then to those with none, equally.
//
// YARN gets there by repeated offers. They converge on equal ratios of ideal to
// guarantee, which pour finds at once.
func (s *share) divide(balancing bool) {
	left := s.ideal
	var guaranteed, others []bucket
	for i := range s.children {
		child := &s.children[i]
		child.ideal = min(child.used, child.min+child.protected)
		left -= child.ideal
		most := min(child.max, resource.Sum(child.used, child.pending))
		if len(child.children) == 0 && !balancing {
			most = min(most, max(child.used, child.min)) // Nobody preempts to grow past a guarantee.
		}
		switch {
		case most <= child.ideal:
		case child.min > 0:
			guaranteed = append(guaranteed, bucket{child, float64(child.min), most})
		default:
			others = append(others, bucket{child, 1, most})
		}
	}
	left = pour(left, guaranteed)
	pour(left, others)
	for i := range s.children {
		s.children[i].divide(balancing)
	}
}

// bucket is a share that can take more, up to a most. A wider one takes more to rise by as much.
type bucket struct {
	*share
	width float64
	most  int64
}

// pour raises the lowest ideals, each over its width, to one level. It returns what is left when all are full.
func pour(amount int64, buckets []bucket) int64 {
	if amount <= 0 {
		return 0
	}
	var room int64
	for _, v := range buckets {
		room = resource.Sum(room, v.most-v.ideal)
	}
	level := math.Inf(1)
	if room > amount {
		level = levelOf(float64(amount), buckets)
	}
	for _, v := range buckets {
		if ideal := math.Round(level * v.width); ideal < float64(v.most) {
			v.ideal = max(v.ideal, int64(ideal))
		} else {
			v.ideal = v.most
		}
	}
	return max(amount-room, 0)
}

func levelOf(amount float64, buckets []bucket) float64 {
	type step struct{ level, width float64 }
	steps := make([]step, 0, 2*len(buckets))
	for _, v := range buckets {
		steps = append(steps, step{float64(v.ideal) / v.width, v.width}, step{float64(v.most) / v.width, -v.width})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.level, b.level) })
	var level, width float64
	for _, s := range steps {
		filled := float64(width * (s.level - level)) // The conversion forbids a fused multiply-add.
		if filled >= amount {
			return level + amount/width
		}
		amount -= filled
		level = s.level
		width += s.width
	}
	return level
}
