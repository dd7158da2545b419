package view

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// course is what is remembered of an application. Events read its names from any goroutine.
type course struct {
	namespace, id string

	groups  []string
	phase   ledger.Phase
	states  []StateChange
	started time.Time
	queue   *queue.Identity
	tally   *tally         // of its queue
	barred  *reason.Reason // set while a limit on the number of applications stops it

	used, peak  resource.List // by its bound pods
	spent, lost resource.List
}

// StateChange is an application's entry into a phase.
type StateChange struct {
	Time  time.Time
	Phase ledger.Phase
}

func (c *course) copy() *Course {
	return &Course{c.groups, c.states, slices.Clone(c.peak), slices.Clone(c.spent), slices.Clone(c.lost)}
}

// Application implements ledger.Listener.
func (r *Recorder) Application(entry ledger.ApplicationEntry) {
	now := time.UnixMicro(entry.Time)
	c := r.courses[entry.Serial]
	if c == nil {
		c = &course{namespace: entry.First.Namespace, id: entry.First.Submission.ID, phase: ledger.PhaseNew, tally: &r.counts.queueless}
		r.courses[entry.Serial] = c
		r.byName[[2]string{c.namespace, c.id}] = c
		r.counts.Submitted++
		r.record(now, Event{Kind: ApplicationAdded, course: c})
	}
	c.groups = entry.Groups
	if c.queue != entry.Queue {
		r.requeue(now, c, entry.Queue)
	}
	if c.phase != entry.Phase {
		r.enter(now, c, entry.Phase)
	}
	if entry.Closed {
		r.finish(now, c, &entry)
	}
}

func (r *Recorder) requeue(now time.Time, c *course, q *queue.Identity) {
	old := c.queue
	moves := old == nil || q == nil || old.Path != q.Path
	c.queue = q
	c.tally = &r.counts.queueless
	if old != nil && moves {
		r.record(now, Event{Kind: QueueLeft, course: c, Queue: old.Path})
		r.vacated = append(r.vacated, old)
	}
	if q == nil {
		return
	}
	c.tally = r.counts.tallyOf(q, now)
	if moves {
		r.meetQueue(now, q)
		r.record(now, Event{Kind: QueueEntered, course: c, Queue: q.Path})
	}
}

func (r *Recorder) enter(now time.Time, c *course, phase ledger.Phase) {
	switch phase {
	case ledger.PhaseRejected:
		r.counts.Rejected++
	case ledger.PhaseCompleted:
		r.counts.Completed++
		c.tally.Completed++
	case ledger.PhaseFailed:
		r.counts.Failed++
		c.tally.Failed++
	case ledger.PhaseRunning:
		if c.started.IsZero() {
			c.started = now
		}
		if c.barred != nil {
			r.record(now, Event{Kind: ApplicationUnbarred, course: c, Why: c.barred})
			c.barred = nil
		}
	}
	if c.queue != nil && (c.phase == ledger.PhaseNew || c.phase == ledger.PhaseRejected) {
		r.counts.Accepted++
	}
	c.phase = phase
	// Views share the list of states, so it is only ever appended to.
	c.states = append(c.states[max(len(c.states)+1-keptStates, 0):], StateChange{now, phase})
	r.record(now, Event{Kind: ApplicationEntered, course: c, Phase: phase})
}

func (r *Recorder) finish(now time.Time, c *course, last *ledger.ApplicationEntry) {
	final := &Application{
		Application: inspect.Application{
			Serial: last.Serial, Namespace: c.namespace, ID: c.id, User: last.First.Submission.User, Group: last.Group,
			Phase: last.Phase, Submitted: time.UnixMicro(last.Submitted), Priority: order.NoPriority, Reason: last.Hindrance,
		},
		Started: c.started, Finished: now, Course: c.copy(),
	}
	if last.Queue != nil {
		final.Queue = last.Queue.Path
	}
	r.finished.add(final)
	r.requeue(now, c, nil)
	r.record(now, Event{Kind: ApplicationRemoved, course: c})
	delete(r.courses, last.Serial)
	if name := [2]string{c.namespace, c.id}; r.byName[name] == c {
		delete(r.byName, name)
	}
}

// Pod implements ledger.Listener.
func (r *Recorder) Pod(entry ledger.PodEntry) {
	now, c := time.UnixMicro(entry.Time), r.courses[entry.Application]
	if entry.Before.Node != "" {
		c.used.Add(entry.Before.Request, -1)
	}
	if entry.After.Node != "" {
		c.used.Add(entry.After.Request, 1)
		c.peak.Raise(c.used)
	}
	switch entry.Kind {
	case ledger.Requested:
		r.record(now, Event{Kind: PodRequested, course: c, UID: entry.Pod.UID, Amounts: entry.After.Request})
	case ledger.Withdrawn:
		r.record(now, Event{Kind: PodWithdrawn, course: c, UID: entry.Pod.UID, Amounts: entry.Before.Request})
	case ledger.Allocated:
		r.podBound(now, c, &entry)
	case ledger.Released:
		r.podReleased(now, c, &entry)
	}
}

func (r *Recorder) podBound(now time.Time, c *course, entry *ledger.PodEntry) {
	r.counts.Allocated++
	c.tally.Allocated++
	if waited := entry.Before.Pool != ""; waited {
		c.tally.observeWait(now.Sub(time.UnixMicro(entry.Pod.Created)))
	}
	r.recordOnNode(now, PodBound, c, entry.Pod.UID, &entry.After)
}

func (r *Recorder) podReleased(now time.Time, c *course, entry *ledger.PodEntry) {
	r.counts.Released++
	c.tally.Released++
	seconds := max(int64(now.Sub(time.UnixMicro(entry.Before.Began)).Seconds()), 0)
	c.spent.Add(entry.Before.Request, seconds)
	kind := PodReleased
	if entry.Cause != nil {
		delete(r.evicted, entry.Pod.UID)
		kind = PodEvicted
		c.lost.Add(entry.Before.Request, seconds)
	}
	r.recordOnNode(now, kind, c, entry.Pod.UID, &entry.Before)
}

// recordOnNode records that a pod has come to a node or left it.
func (r *Recorder) recordOnNode(now time.Time, kind EventKind, c *course, uid string, charge *ledger.Charge) {
	event := Event{Kind: kind, course: c, UID: uid, Node: charge.Node, Amounts: charge.Request, User: charge.User, Group: charge.Group}
	if charge.Queue != nil {
		event.Queue = charge.Queue.Path
	}
	r.record(now, event)
}
