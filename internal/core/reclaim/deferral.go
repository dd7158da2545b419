package reclaim

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// awaited is what must happen before a line that could not preempt is worth another try.
// The zero value is nothing.
type awaited struct {
	what  happening
	queue *queue.Queue // for lowerUsage
}

type happening uint8

const (
	anyChange     happening = iota + 1 // on a node, or in what protects pods
	lowerUsage                         // of a queue
	newCapacities                      // of any queue; it counts as all of the others too
)

// deferrals are the lines that await something.
type deferrals struct {
	lines order.Bags[awaited, *tries]
	// What has happened since the last review, as a list and as a set.
	happened []awaited
	listed   map[awaited]bool
	review   *timer.Timer
	due      bool

	// partly is set if some line may become entitled through any change of usage. Sweep has all lines looked at.
	partly bool
	sweep  *timer.Timer
}

// sweepPerLine paces the looks at all deferred lines, so that they take a bounded part of the time.
const sweepPerLine = 20 * time.Millisecond

func newDeferrals() deferrals {
	return deferrals{lines: order.Bags[awaited, *tries]{}, listed: map[awaited]bool{}}
}

func indexInLines(t *tries) *int32 { return &t.inLines }

func (t *tries) deferred() bool { return t.awaits != awaited{} }

func (d *deferrals) await(t *tries, a awaited) {
	if t.awaits != a {
		d.resume(t)
		t.awaits = a
		d.lines.Add(a, t, indexInLines)
	}
}

// awaitEntitlement defers a line as Preempter.Awaits says.
func (d *deferrals) awaitEntitlement(t *tries, q *queue.Queue, partly bool) {
	d.await(t, awaited{lowerUsage, q})
	d.partly = d.partly || partly
}

func (d *deferrals) resume(t *tries) {
	if t.deferred() {
		d.lines.Remove(t.awaits, t, indexInLines)
		t.awaits = awaited{}
	}
}

// followUsage takes note of a move that may help a line which could not preempt.
func (c *Reclaimer) followUsage(change *ledger.Change) {
	p, from := change.Pod, &change.From
	if len(c.deferrals.lines) == 0 || from.Node == nil && p.Node() == nil {
		return
	}
	c.Changed()
	if c.deferrals.partly {
		c.sweepSoon()
	}
	if from.Node == nil || from.Seat == nil || p.Node() != nil && change.SameUsage() {
		return
	}
	for q := from.Seat.Leaf; q != nil; q = q.Parent {
		c.happened(awaited{lowerUsage, q})
	}
}

// happened has the lines that await something looked at in a moment.
func (c *Reclaimer) happened(a awaited) {
	d := &c.deferrals
	concerns := len(d.lines[a]) > 0 || a.what == newCapacities && len(d.lines) > 0
	if !concerns || d.listed[a] {
		return
	}
	d.listed[a] = true
	d.happened = append(d.happened, a)
	if !d.review.Pending() {
		d.review = c.parts.Timers.After(gatherTime, func() { d.due = true })
	}
}

// sweepSoon has all deferred lines looked at: in a moment if they are few, and later if they are many.
func (c *Reclaimer) sweepSoon() {
	d := &c.deferrals
	if len(d.lines) == 0 || d.sweep.Pending() {
		return
	}
	d.sweep = c.parts.Timers.After(max(gatherTime, time.Duration(len(c.tries))*sweepPerLine), d.sweepNow)
}

func (d *deferrals) sweepNow() {
	d.listed[awaited{what: newCapacities}] = true
	d.due = true
}

// DeferralsDue reports whether ReviewDeferrals has work.
func (c *Reclaimer) DeferralsDue() bool { return c.deferrals.due }

// ReviewDeferrals wakes the deferred lines that are now entitled to room. The backlog must be settled.
func (c *Reclaimer) ReviewDeferrals() {
	d := &c.deferrals
	resized := d.listed[awaited{what: newCapacities}]
	if resized {
		d.happened = nil
		d.partly = false
		for q := range c.parts.Ledger.Tree().All() {
			d.happened = append(d.happened, awaited{lowerUsage, q})
		}
		d.happened = append(d.happened, awaited{what: anyChange}, awaited{what: newCapacities})
	}
	for _, a := range d.happened {
		for _, t := range slices.Backward(slices.Clone(d.lines[a])) {
			c.reconsider(t, resized)
		}
	}
	clear(d.listed)
	d.happened = nil
	d.due = false
}

func (c *Reclaimer) reconsider(t *tries, resized bool) {
	c.parts.Work.Add(1)
	r := t.line.Request()
	if _, never := c.parts.Preempter.Due(r); never != "" {
		return
	}
	q, partly := c.parts.Preempter.Awaits(r)
	switch {
	case q == nil:
		c.deferrals.resume(t)
		c.parts.Backlog.Wake(t.line)
	case t.failed || resized:
		t.search = search{}
		c.deferrals.awaitEntitlement(t, q, partly)
	case partly:
		c.deferrals.partly = true
	}
}
