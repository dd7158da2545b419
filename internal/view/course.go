package view

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/resource"
)

// mostWorkloads is how many names an application is found by.
const mostWorkloads = 16

// Course is what an application has been through.
type Course struct {
	Groups []string
	// Workloads are those that it has had pods of, the top one of its first pod first.
	Workloads []workload.Name
	States    []StateChange
	// Started is when its first pod was bound, and Ended when a pod last left it.
	Started, Ended time.Time
	// RanIn names the pools in which it has had a pod bound.
	RanIn []string
	Peak  resource.List
	// Spent is the resource-seconds of the pods that have ended, and Lost those of the evicted among them.
	Spent, Lost resource.List
	Ends
}

// StateChange is an application's entry into a phase.
type StateChange struct {
	Time  time.Time
	Phase ledger.Phase
}

func (c *Course) noteWorkloads(spec *ledger.PodSpec, id string) {
	object, isPod := spec.Ref.(*corev1.Pod)
	if !isPod {
		return
	}
	for _, name := range workload.NamesOf(object, id) {
		if len(c.Workloads) < mostWorkloads && !slices.Contains(c.Workloads, name) {
			c.Workloads = append(c.Workloads, name)
		}
	}
}

// course is what is remembered of an application. Events read its names from any goroutine.
type course struct {
	namespace, id string

	// Copies share its slices, so those that are no amounts are only ever appended to.
	Course
	copied *Course // nil if it has changed since the last copy

	phase      ledger.Phase
	queue      *queue.Identity
	tally      *tally         // of its queue
	barred     *reason.Reason // set while a limit on the number of applications stops it
	used       resource.List  // by its bound pods
	controller string         // the name of its last pod's
}

// shown returns a copy, which is the same until the course changes.
func (c *course) shown() *Course {
	if c.copied == nil {
		c.copied = new(c.Course)
		c.copied.Peak = slices.Clone(c.Peak)
		c.copied.Spent = slices.Clone(c.Spent)
		c.copied.Lost = slices.Clone(c.Lost)
	}
	return c.copied
}

// meet notes the workloads of a pod, unless it has the controller of the last.
func (c *course) meet(spec *ledger.PodSpec) {
	if _, controller := ControllerOf(spec); controller != c.controller {
		c.controller = controller
		c.noteWorkloads(spec, c.id)
	}
}

// Application implements ledger.Listener.
func (r *Recorder) Application(entry ledger.ApplicationEntry) {
	now := time.UnixMicro(entry.Time)
	c := r.courses[entry.Serial]
	if c == nil {
		c = &course{namespace: entry.First.Namespace, id: entry.First.Submission.ID, phase: ledger.PhaseNew, tally: &r.counts.queueless}
		_, c.controller = ControllerOf(entry.First)
		c.noteWorkloads(entry.First, c.id)
		r.courses[entry.Serial] = c
		r.byName[[2]string{c.namespace, c.id}] = c
		r.counts.Submitted++
		r.record(now, Event{Kind: ApplicationAdded, course: c})
	}
	c.copied = nil
	c.Groups = entry.Groups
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
		if c.Started.IsZero() {
			c.Started = now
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
	c.States = append(c.States[max(len(c.States)+1-keptStates, 0):], StateChange{now, phase})
	r.record(now, Event{Kind: ApplicationEntered, course: c, Phase: phase})
}

func (r *Recorder) finish(now time.Time, c *course, last *ledger.ApplicationEntry) {
	final := &Application{
		Application: &inspect.Application{
			Serial: last.Serial, Namespace: c.namespace, ID: c.id, User: last.First.Submission.User, Group: last.Group,
			Phase: last.Phase, Submitted: time.UnixMicro(last.Submitted), Priority: order.NoPriority, Hindrance: last.Hindrance,
		},
		Finished: now, Course: c.shown(),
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
	c.copied = nil
	if entry.Before.Node != "" {
		c.used.Add(entry.Before.Request, -1)
	}
	if entry.After.Node != "" {
		c.used.Add(entry.After.Request, 1)
		c.Peak.Raise(c.used)
	}
	switch entry.Kind {
	case ledger.Requested:
		c.meet(entry.Pod)
		r.record(now, Event{Kind: PodRequested, course: c, UID: entry.Pod.UID, Amounts: entry.After.Request})
	case ledger.Withdrawn:
		r.podEnded(now, c, &entry)
		r.record(now, Event{Kind: PodWithdrawn, course: c, UID: entry.Pod.UID, Amounts: entry.Before.Request})
	case ledger.Allocated:
		r.podBound(now, c, &entry)
	case ledger.Released:
		r.podEnded(now, c, &entry)
		r.podReleased(now, c, &entry)
	}
}

func (r *Recorder) podBound(now time.Time, c *course, entry *ledger.PodEntry) {
	r.counts.Allocated++
	c.tally.Allocated++
	if waited := entry.Before.Pool != ""; waited {
		c.tally.observeWait(now.Sub(time.UnixMicro(entry.Pod.Created)))
	} else {
		c.meet(entry.Pod)
		// After a change of leader, pods are found that began long before.
		if began := time.UnixMicro(entry.After.Began); began.Before(c.Started) {
			c.Started = began
		}
	}
	if !slices.Contains(c.RanIn, entry.After.Pool) {
		c.RanIn = append(c.RanIn, entry.After.Pool)
	}
	r.recordOnNode(now, PodBound, c, entry.Pod.UID, &entry.After)
}

func (r *Recorder) podReleased(now time.Time, c *course, entry *ledger.PodEntry) {
	r.counts.Released++
	c.tally.Released++
	seconds := max(int64(now.Sub(time.UnixMicro(entry.Before.Began)).Seconds()), 0)
	c.Spent.Add(entry.Before.Request, seconds)
	kind := PodReleased
	if entry.Cause != nil {
		delete(r.evicted, entry.Pod.UID)
		kind = PodEvicted
		c.Lost.Add(entry.Before.Request, seconds)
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
