package queue

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Rank is the queue's rank among its siblings by its parent's policy, at some usage.
func (q *Queue) Rank(used resource.Vector) order.Rank {
	used = q.withWithheld(used)
	facts := order.Facts{
		Priority: q.Priority(), PriorityFirst: !q.Parent.Settings().IgnorePriority,
		Share: used.Share(q.basis), Utilization: used.Share(q.Guarantee), Guarantee: q.weight,
	}
	// A guarantee of nothing is as good as reached before the first pod. It must
	// not be measured against the max, as no guarantee at all is.
	const reached = 1 - 1e-9
	for _, id := range q.emptied {
		if used.At(id) > 0 || q.Usage.Total(Pending).At(id) > 0 {
			facts.Share = max(facts.Share, reached+float64(used.At(id))/float64(q.Max[id]))
		}
	}
	return q.Parent.policies.queues.Rank(facts)
}

// Steady reports that usage does not move an application in the leaf's order.
func (q *Queue) Steady() bool { return q.policies.applications.Steady() }

// RankApplication is an application's rank in this leaf.
func (q *Queue) RankApplication(usage *Usage, priority int32, submitted int64) order.Rank {
	facts := order.Facts{Priority: priority, PriorityFirst: !q.Settings().IgnorePriority, Submitted: submitted}
	if !q.Steady() {
		used := usage.Total(Used)
		pending := usage.Total(Pending)
		facts.Share = used.Share(q.basis)
		facts.Demand = max(
			(float64(used.At(resource.Memory))+float64(pending.At(resource.Memory)))/(1<<20),
			float64(used.At(resource.VCore))+float64(pending.At(resource.VCore)))
	}
	return q.policies.applications.Rank(facts)
}

type policies struct{ queues, applications order.Policy }

func newPolicies(s *Settings) policies {
	return policies{order.QueuePolicies[s.QueueOrder], order.ApplicationPolicies[s.ApplicationOrder]}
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
