package reclaim

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// deferrals are the lines that could not preempt, and are not tried again until something has happened.
type deferrals struct {
	// unentitled has lines by the queue whose usage must fall. Those under nil need new capacities.
	unentitled order.Bags[*queue.Queue, *tries]
	retries    retries

	// What has happened since the last review: usage has fallen in some queues, or all lines are to be looked at.
	lowered []*queue.Queue
	listed  map[*queue.Queue]bool
	full    bool
	review  *timer.Timer
	due     bool
	// reviewing are the lines that a review has yet to look at.
	reviewing []*tries
	// The pools in which anything has changed: since the last review, since the last full one, and for the review under way.
	sinceReview, sinceFullReview, reviewed uint64

	// partly is set if some line may become entitled through any change of usage. The others
	// may only if scarcity is no longer as it was. A full review has all lines looked at.
	partly     bool
	scarcity   uint64
	fullReview *timer.Timer
}

const (
	// waitPerLine paces the looks at all deferred lines, so that they take a bounded part of the time.
	waitPerLine = 20 * time.Millisecond
	// linesInATurn is how many a review looks at before other work has its turn.
	linesInATurn = 256
)

func newDeferrals() deferrals {
	return deferrals{
		unentitled: order.Bags[*queue.Queue, *tries]{}, listed: map[*queue.Queue]bool{},
		retries: retries{byLeaf: map[*queue.Queue]*failures{}},
	}
}

func indexInUnentitled(t *tries) *int32 { return &t.inUnentitled }

func (t *tries) deferred() bool { return t.unentitled || t.among != nil }

func (d *deferrals) any() bool { return len(d.unentitled) > 0 || len(d.retries.leaves) > 0 }

// awaitEntitlement defers a line until the usage of a queue falls, or with nil until the capacities change.
func (d *deferrals) awaitEntitlement(t *tries, q *queue.Queue) {
	if t.unentitled && t.awaits == q {
		return
	}
	d.resume(t)
	t.unentitled = true
	t.awaits = q
	d.unentitled.Add(q, t, indexInUnentitled)
}

// awaitChange defers a line whose search has failed.
func (d *deferrals) awaitChange(t *tries) {
	d.resume(t)
	d.retries.add(t)
}

func (d *deferrals) resume(t *tries) {
	t.leaveFailures()
	if t.unentitled {
		d.unentitled.Remove(t.awaits, t, indexInUnentitled)
		t.unentitled = false
	}
}

// followUsage takes note of a move that may help a line which could not preempt.
func (c *Reclaimer) followUsage(change *ledger.Change) {
	d, p, from := &c.deferrals, change.Pod, &change.From
	if !d.any() || from.Node == nil && p.Node() == nil {
		return
	}
	d.note(1<<from.Pool | 1<<p.Pool())
	c.Changed()
	if d.partly {
		c.reviewAllSoon()
	}
	if len(d.unentitled) > 1 || len(d.unentitled) == 1 && d.unentitled[nil] == nil {
		c.reviewSoon() // What is scarce may have changed.
	}
	if from.Node == nil || from.Seat == nil || p.Node() != nil && change.SameUsage() {
		return
	}
	for q := from.Seat.Leaf; q != nil; q = q.Parent {
		if len(d.unentitled[q]) > 0 && !d.listed[q] {
			d.listed[q] = true
			d.lowered = append(d.lowered, q)
		}
	}
}

const allPools = ^uint64(0)

// note says that something has changed in some pools.
func (d *deferrals) note(pools uint64) {
	d.sinceReview |= pools
	d.sinceFullReview |= pools
}

// Changed says that something has changed which may help a gang to find victims.
func (c *Reclaimer) Changed() {
	r := &c.deferrals.retries
	r.changedAt = r.failed
	if len(r.leaves) > 0 {
		c.reviewSoon()
	}
}

func (c *Reclaimer) reviewSoon() {
	if d := &c.deferrals; !d.review.Pending() {
		d.review = c.parts.Timers.After(gatherTime, func() { d.due = true })
	}
}

// reviewAllSoon has all deferred lines looked at: in a moment if they are few, and later if they are many.
func (c *Reclaimer) reviewAllSoon() {
	d := &c.deferrals
	if d.any() && !d.fullReview.Pending() {
		d.fullReview = c.parts.Timers.After(max(gatherTime, time.Duration(len(c.tries))*waitPerLine), d.reviewAllNow)
	}
}

func (d *deferrals) reviewAllNow() {
	d.full = true
	d.due = true
}

// DeferralsDue reports whether ReviewDeferrals has work.
func (c *Reclaimer) DeferralsDue() bool { return c.deferrals.due || len(c.deferrals.reviewing) > 0 }

// ReviewDeferrals wakes some of the deferred lines that are now entitled to room. The backlog must be settled.
func (c *Reclaimer) ReviewDeferrals() {
	d := &c.deferrals
	if len(d.reviewing) == 0 {
		c.beginReview()
	}
	turn := d.reviewing[:min(len(d.reviewing), linesInATurn)]
	d.reviewing = d.reviewing[len(turn):]
	scarcity := c.parts.Preempter.Scarcity()
	for _, t := range turn {
		c.reconsider(t, scarcity)
	}
	clear(turn)
}

// beginReview lists the lines that what has happened may help.
func (c *Reclaimer) beginReview() {
	d := &c.deferrals
	scarcity := c.parts.Preempter.Scarcity()
	if scarcity != d.scarcity && !d.full {
		c.reviewAllSoon()
	}
	d.reviewed = d.sinceReview
	d.sinceReview = 0
	if d.full {
		d.reviewed = d.sinceFullReview
		d.sinceFullReview = 0
		d.partly = false
		d.scarcity = scarcity
		d.retries.changedAt = d.retries.failed
		d.lowered = append(d.lowered[:0], nil)
		for q := range c.parts.Ledger.Tree().All() {
			d.lowered = append(d.lowered, q)
		}
	}
	for _, q := range d.lowered {
		for _, t := range d.unentitled[q] {
			if d.full || !t.excess.Stands(scarcity) {
				d.reviewing = append(d.reviewing, t)
			}
		}
	}
	failed, more := d.retries.inReview()
	d.reviewing = append(d.reviewing, failed...)
	if more {
		c.reviewSoon()
	}
	clear(d.listed)
	d.lowered = nil
	d.full = false
	d.due = false
}

func (c *Reclaimer) reconsider(t *tries, scarcity uint64) {
	c.parts.Work.Look(1)
	if !t.deferred() {
		return // It has been tried, or has ended, since it was listed.
	}
	d, r := &c.deferrals, t.line.Request()
	t.excess = c.parts.Preempter.ExcessOf(r, scarcity)
	if t.awaits != nil && t.unentitled && !t.partly && c.parts.Preempter.PlainlyUnentitled(r, d.reviewed) {
		return
	}
	if _, never := c.parts.Preempter.Due(r); never != "" {
		t.search = search{}
		d.awaitEntitlement(t, nil)
		return
	}
	q, partly := c.parts.Preempter.Awaits(r)
	if q == nil {
		d.resume(t)
		c.parts.Backlog.Wake(t.line)
		return
	}
	t.search = search{}
	d.awaitEntitlement(t, q)
	t.partly = partly
	d.partly = d.partly || partly
}
