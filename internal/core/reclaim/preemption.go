package reclaim

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// A line whose search for victims has cost more than this waits longer after each failure.
// One that was cut short waits longer still, since it also gets a turn for a thorough search.
const costlySearch, slowerWhenCut = 1024, 8

// tries is what is remembered of a line's tries to preempt.
type tries struct {
	line  *backlog.Line
	timer *timer.Timer // wakes the line
	search
	moveAt time.Time // when it may next look for pods to move

	// While it is deferred, it is either unentitled and awaits a queue, or among the failures of its leaf.
	unentitled   bool
	awaits       *queue.Queue
	partly       bool           // as Preempter.Awaits has it
	excess       preempt.Excess // as of the last review, unless it has been tried since
	inUnentitled int32
	among        *failures
	failure      uint64 // the number of its last
	inFailures   order.Entry[*tries]
}

// search is what has come of the searches for a line's victims.
type search struct {
	// failed says that it was entitled to room, and that the last search has evicted nobody.
	failed    bool
	hasTurn   bool // for a thorough search
	costly    int  // failures that have cost much
	notBefore time.Time
	obstacle  *reason.Obstacle // of the last search
	reported  *ledger.Pod      // under observeonly, the first pod whose plan has been reported
}

func (c *Reclaimer) triesOf(line *backlog.Line) *tries {
	t := c.tries[line]
	if t == nil {
		t = &tries{line: line}
		c.tries[line] = t
	}
	return t
}

// Forget drops what is remembered of a line, because its first gang has been given room or it has ended.
func (c *Reclaimer) Forget(line *backlog.Line) {
	if t := c.tries[line]; t != nil {
		t.timer.Stop()
		c.deferrals.resume(t)
		delete(c.tries, line)
	}
}

// Preempt has others make way for the first gang of a line, which has just been refused
// or has failed. It reports whether they do. If not, the line is woken when that may have changed.
func (c *Reclaimer) Preempt(line *backlog.Line, failure *place.Failure) bool {
	r, t := line.Request(), c.triesOf(line)
	t.excess = preempt.Excess{}
	if failure != nil && !failure.Stopped() && c.move(t, line) {
		return true
	}
	if failure == nil && r.Seat.Leaf.Settings().Intraqueue == queue.NoIntraqueue && r.Seat.OverShare(&r.Ask) {
		c.Forget(line) // No pod of another leaf is in its way, and its share wakes it.
		return false
	}
	if failure == nil && c.lacksOwnPromised(line) {
		c.Forget(line) // That quota wakes it likewise.
		return false
	}
	due, never := c.parts.Preempter.Due(r)
	if never != "" {
		t.failed = false // An earlier search says nothing of the time after, say, a renewal.
	}
	if never != "" || failure.Stopped() {
		c.deferrals.awaitEntitlement(t, nil) // Its queue may yet get a guarantee.
		return false
	}
	if t.failed && t.among != nil {
		return false // Its turn to search again is yet to come.
	}
	if due.Before(t.notBefore) {
		due = t.notBefore
	}
	if due.After(c.parts.Timers.Now()) {
		c.deferrals.resume(t)
		c.wakeBy(t, due)
		return false
	}
	if q, partly := c.parts.Preempter.Awaits(r); q != nil {
		t.failed = false
		d := &c.deferrals
		d.awaitEntitlement(t, q)
		t.partly = partly
		d.partly = d.partly || partly || d.scarcity != c.parts.Preempter.Scarcity()
		return false
	}
	plan := c.findPlan(t)
	if plan == nil {
		t.failed = true
		c.deferrals.awaitChange(t)
		if t.obstacle != nil && !t.obstacle.Until.IsZero() {
			c.lapse = c.parts.Timers.NoLaterThan(c.lapse, t.obstacle.Until, c.Changed)
		}
		return false
	}
	if until, waits := c.parts.Preempter.Pace(plan); waits && !r.Ask.Daemon {
		t.failed = false
		t.notBefore = until
		t.obstacle = &reason.Obstacle{Kind: reason.Delay, Until: until}
		c.wakeBy(t, until)
		return false
	}
	c.handOver(r, plan)
	retries := &c.deferrals.retries
	next, _ := retries.next(retries.byLeaf[r.Seat.Leaf], retriesPerSuccess)
	c.deferrals.reviewing = append(c.deferrals.reviewing, next...)
	return true
}

// findPlan returns a plan to carry out, or nil. Under observeonly it only reports one.
func (c *Reclaimer) findPlan(t *tries) *preempt.Plan {
	r := t.line.Request()
	began := c.parts.Work.Done()
	undo := c.parts.Reservations.SetAside(c.mustLeave(t.line))
	found := c.planInTime(r, c.mayBeThorough(t))
	undo()
	plan := found.Plan
	t.obstacle = found.Obstacle
	t.hasTurn = false
	if plan == nil {
		c.pay(found.Excess)
	}
	if found.CutShort {
		c.awaitTurn(t)
	}
	switch {
	case plan != nil && len(plan.Victims) == 0 && c.takesPromised(t.line):
		t.obstacle = &reason.Obstacle{Kind: reason.NoBorrower}
		return nil
	case found.CutShort:
		t.costly++
		t.notBefore = c.parts.Timers.Now().Add(slowerWhenCut * timer.Backoff(t.costly))
	case plan == nil && c.parts.Work.Done()-began > costlySearch:
		t.costly++
		t.notBefore = c.parts.Timers.Now().Add(timer.Backoff(t.costly))
	case plan != nil && c.parts.Evictor.ObservesOnly():
		t.obstacle = &reason.Obstacle{Kind: reason.ObserveOnly}
		if t.reported != r.First && len(plan.Victims) > 0 {
			t.reported = r.First
			c.evictFor(r, plan)
		}
		return nil
	}
	return plan
}

// Obstacle says why preemption does not help the first gang of a parked line, or nil if that is not known yet. It only reads.
func (c *Reclaimer) Obstacle(line *backlog.Line) *reason.Obstacle {
	if obstacle := c.parts.Preempter.Obstacle(line.Request()); obstacle != nil {
		return obstacle
	}
	if t := c.tries[line]; t != nil {
		return t.obstacle
	}
	return nil
}

func (c *Reclaimer) evictFor(r *place.Request, plan *preempt.Plan) {
	c.parts.Evictor.Evict(plan.Victims, &reason.Reason{Kind: reason.Preempted, Queue: r.Seat.Leaf.Path, Detail: plan.Cause}, r.First.Spec())
}

// wakeBy has a line tried again no later than a time.
func (c *Reclaimer) wakeBy(t *tries, at time.Time) {
	t.timer = c.parts.Timers.NoLaterThan(t.timer, at, func() { c.parts.Backlog.Wake(t.line) })
}
