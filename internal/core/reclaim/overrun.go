package reclaim

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// TakeBack evicts pods that have passed their max runtime on what a gang's reservation has
// lent, if that lets the gang start. It is for a gang whose promised start has come.
func (c *Reclaimer) TakeBack(r *place.Request) {
	plan := c.parts.Preempter.TakeBack(r)
	if plan == nil {
		return
	}
	var longest time.Duration
	for _, v := range plan.Victims {
		longest = max(longest, v.Pod.MaxRuntime())
		if c.parts.Evictor.ObservesOnly() {
			c.parts.Reservations.Forgive(v.Pod) // It stays, so the gang must not count on its room.
		}
	}
	c.parts.Evictor.Evict(plan.Victims, &reason.Reason{Kind: reason.Overran, Queue: r.Seat.Leaf.Path, Detail: longest.String()}, nil)
}
