package reclaim

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// A gang starts only when its victims have gone. By then a window may keep it off their nodes, and they would have gone in vain.

// planInTime searches for victims. If the gang would come too late for their nodes, it searches once more without all such nodes.
func (c *Reclaimer) planInTime(r *place.Request, thorough bool) preempt.Found {
	found := c.parts.Preempter.Plan(r, thorough)
	if found.Plan == nil || !c.tooLate(r, found.Plan) {
		return found
	}
	delayed := c.parts.Placer.Delayed(r, c.clearedAt(found.Plan))
	defer c.parts.Placer.Release(delayed)
	found = c.parts.Preempter.Plan(delayed, thorough)
	if found.Plan != nil && c.tooLate(r, found.Plan) {
		found.Plan = nil
	}
	// The search does not know of the victims that it was kept from. An obstacle with a time stays, since it wakes the line.
	if found.Plan == nil && !found.CutShort && (found.Obstacle == nil || found.Obstacle.Until.IsZero()) {
		found.Obstacle = &reason.Obstacle{Kind: reason.NoPlacement}
	}
	return found
}

// tooLate reports whether a window would keep a gang off any node of a plan, once the victims have gone.
func (c *Reclaimer) tooLate(r *place.Request, plan *preempt.Plan) bool {
	if c.parts.Placer.Timetable().Empty() {
		return false
	}
	nodes := make([]node.Share, len(plan.Targets))
	for i, target := range plan.Targets {
		nodes[i].Node = target.Node
	}
	return c.parts.Placer.BarredAt(r, c.clearedAt(plan), nodes)
}

// clearedAt is when the grace periods of all pods in a plan's way will have ended, as far as a handover waits for them.
func (c *Reclaimer) clearedAt(plan *preempt.Plan) time.Time {
	now := c.parts.Timers.Now()
	var wait time.Duration
	for _, v := range plan.Victims {
		wait = max(wait, v.Pod.Spec().Grace)
	}
	for _, p := range plan.Going {
		wait = max(wait, time.UnixMicro(p.End()).Sub(now))
	}
	return now.Add(min(wait, evict.LongestGrace))
}
