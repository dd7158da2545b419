package queue

import (
	"maps"
	"time"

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

// history is the decayed usage of queues and users. It outlives both, and
// reloads. Decayed and Recall carry it over a restart.
type history struct {
	now     int64 // microseconds
	decays  map[decayKey]*decay
	sweepAt int
}

type decayKey struct{ path, user string }

type decay struct {
	order.Decay
	halfLife time.Duration
}

// SetTime gives the time at which usage is booked from now on.
func (t *Tree) SetTime(now time.Time) {
	t.now = now.UnixMicro()
	renewed := t.budgets.accounts.SetTime(now.UnixMilli())
	if renewed {
		t.easeBudgets()
	}
}

// inherit takes over a history. All shares start at zero, and are booked again.
func (h *history) inherit(old *history) {
	*h = *old
	*old = history{decays: map[decayKey]*decay{}}
	for _, d := range h.decays {
		d.Set(h.now, d.halfLife, 0)
	}
}

// Recent orders the queue among equal siblings, by its decayed usage.
func (q *Queue) Recent() float64 { return q.tree.recent(q.decayKey(), q.Parent.Settings().HalfLife) }

// Recent orders the seat's user among equals in the leaf, by decayed usage.
func (s *Seat) Recent() float64 {
	return s.Leaf.tree.recent(decayKey{s.Leaf.Path, s.User.Name}, s.Leaf.Settings().HalfLife)
}

func (q *Queue) decayKey() decayKey {
	if q.Origin == Remnant {
		return decayKey{path: q.Path + "."}
	}
	return decayKey{path: q.Path}
}

func (h *history) recent(key decayKey, halfLife time.Duration) float64 {
	if halfLife == 0 {
		return 0
	}
	var none decay
	d := h.decays[key]
	if d == nil {
		d = &none
	}
	return d.Key(h.now, halfLife)
}

// remember records the share that a queue or a user has from now on.
func (h *history) remember(key decayKey, halfLife time.Duration, share float64) {
	d := h.decays[key]
	if d == nil {
		if len(h.decays) >= h.sweepAt {
			const forgotten = 1e-9
			maps.DeleteFunc(h.decays, func(_ decayKey, d *decay) bool { return d.Idle() && d.Value(h.now, d.halfLife) < forgotten })
			h.sweepAt = 2*len(h.decays) + 64
		}
		d = &decay{}
		h.decays[key] = d
	}
	d.halfLife = halfLife
	d.Set(h.now, halfLife, share)
}

// rememberUsage records the shares of a queue, after its usage or its capacity has changed.
func (q *Queue) rememberUsage() {
	if q.Parent != nil && q.Parent.Settings().HalfLife > 0 {
		q.tree.remember(q.decayKey(), q.Parent.Settings().HalfLife, q.Usage.Total(Used).Share(q.basis))
	}
}
