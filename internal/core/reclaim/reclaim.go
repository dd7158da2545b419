// Package reclaim decides when room is taken back, and sees that through.
//
// There are three occasions: a gang that is entitled to room has waited long enough
// (preemption.go), a queue has stayed above its max (overquota.go), and a pod overruns on
// reserved room (overrun.go). Package preempt finds the victims, and package evict has
// them go. While they do, a handover keeps their room for the gang (handover.go).
// If that is turned on, pods are also moved to make room for a gang (move.go).
// And a window that opens may clear its nodes (window.go), so no plan has a gang come too late for one (late.go).
package reclaim

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/binding"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reserve"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// gatherTime is how long changes are gathered, before what they may bear on is looked at.
const gatherTime = time.Second

// Parts are the packages that a Reclaimer works with.
type Parts struct {
	Ledger       *ledger.Ledger
	Placer       *place.Placer
	Backlog      *backlog.Backlog
	Reservations *reserve.Reservations
	Binder       *binding.Binder
	Gangs        *gang.Gangs
	Evictor      *evict.Evictor
	Preempter    *preempt.Preempter
	Timers       *timer.Queue
	Outbox       *decision.Outbox
	Work         *work.Meter
}

// Reclaimer takes room back.
type Reclaimer struct {
	parts Parts

	tries     map[*backlog.Line]*tries
	deferrals deferrals
	thorough  thorough
	handovers handovers
	overQuota overQuota
	moves     moves
	windows   windows
	reserved  uint64       // the version of the reservations, as last seen
	lapse     *timer.Timer // for the first minimum runtime that is in a line's way
}

// New returns a reclaimer.
func New(parts Parts) *Reclaimer {
	return &Reclaimer{
		parts: parts, tries: map[*backlog.Line]*tries{}, deferrals: newDeferrals(), thorough: thorough{lines: map[*queue.Queue][]*tries{}},
		handovers: handovers{byPod: map[*ledger.Pod][]*handover{}},
	}
}

// Reconfigured gives up every handover. Its victims that are leaving count as free room in the next plan.
func (c *Reclaimer) Reconfigured() {
	c.windows.opening.Stop()
	c.windows = windows{}
	for _, h := range c.handovers.all {
		h.broken = true
		c.handovers.list(h)
	}
}

// Follow implements ledger.Follower.
func (c *Reclaimer) Follow(change *ledger.Change) {
	c.handovers.follow(change)
	c.followUsage(change)
	c.followWindows(change)
	p, from := change.Pod, &change.From
	if p.Spec().Node != "" && (from.Node == nil || from.Size != p.Size() || from.Seat != p.Seat()) {
		c.watchQuotas()
	}
}

// Resized says that the capacities of the queues have changed.
func (c *Reclaimer) Resized() {
	if c.deferrals.any() {
		c.deferrals.note(allPools)
		c.deferrals.full = true
		c.reviewSoon()
	}
	c.watchQuotas()
}

// NodeChanged says that a node is new or has changed. It may now suit a gang that
// was entitled to nothing, so all deferred lines are looked at.
func (c *Reclaimer) NodeChanged(n *node.Node) {
	c.windows.note(n)
	c.deferrals.note(allPools)
	c.Changed()
	c.reviewAllSoon()
}

// Spared puts back a victim that stays. If the cluster has refused to let it go, it is left alone for a while.
func (c *Reclaimer) Spared(uid string, refused, byBudget bool) {
	p := c.parts.Evictor.Spare(uid)
	c.dropBerthOf(p)
	if p != nil && refused {
		c.parts.Evictor.Refused(p, byBudget, c.Changed)
	}
}
