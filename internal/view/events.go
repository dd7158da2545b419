package view

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// EventKind is a sort of thing that happens.
type EventKind uint8

// The kinds.
const (
	PodRequested EventKind = iota + 1
	PodTold                // why it waits
	PodWithdrawn           // before it was bound
	PodBound
	PodReleased // it has left its node
	PodEvicted  // it has left its node, since the engine evicted it

	ApplicationAdded
	ApplicationEntered // a phase
	ApplicationRemoved
	ApplicationBarred   // a limit on the number of applications stops it
	ApplicationUnbarred // it has started, after it was barred

	NodeAdded
	NodeRemoved
	NodeResized
	NodeCordonChanged
	NodeReserved
	NodeUnreserved

	QueueAdded
	QueueRemoved
	QueueTypeSet
	QueueMaxSet
	QueueGuaranteeSet
	QueueEntered // by an application
	QueueLeft
)

// Event is something that has happened. Fields that do not bear on its kind are
// empty. It points only at what exists already, and keeps no pod alive.
type Event struct {
	Nanos int64
	Kind  EventKind
	// Dynamic says that a queue which is added or removed was made by a placement rule.
	Dynamic bool

	UID   string // of the pod
	Node  string
	Queue string
	// User and Group are who a pod on a node counts against.
	User, Group string
	Phase       ledger.Phase
	// Why is what a pod was told, or what barred an application.
	Why *reason.Reason

	// Amounts is a pod's request or a node's capacity.
	Amounts resource.List

	course *course
}

// Application returns the application that the event is about, or nothing.
func (e *Event) Application() (namespace, id string) {
	if e.course == nil {
		return "", ""
	}
	return e.course.namespace, e.course.id
}

func (r *Recorder) record(now time.Time, event Event) {
	if !r.config.Load().Tracking {
		return
	}
	event.Nanos = now.UnixNano()
	r.fresh = append(r.fresh, event)
	if len(r.fresh) >= piece {
		r.publish()
	}
}

func (r *Recorder) publish() {
	r.mu.Lock()
	for _, event := range r.fresh {
		r.events.add(event)
	}
	r.mu.Unlock()
	r.fresh = r.fresh[:0]
}

// Turn ends a turn of the engine's loop.
func (r *Recorder) Turn(now time.Time) {
	for _, q := range r.vacated {
		for ; q != nil && r.engine.Identity(q.Path) == nil; q = q.Parent {
			r.forgetQueue(now, q.Path, q.Origin == queue.Dynamic)
		}
	}
	r.vacated = nil
	if version := r.engine.ReservationsVersion(); version != r.reserved {
		current := r.engine.Reservations()
		r.recordShares(now, NodeUnreserved, r.reservations, current)
		r.recordShares(now, NodeReserved, current, r.reservations)
		r.reservations = current
		r.reserved = version
	}
	if len(r.fresh) > 0 {
		r.publish()
	}
}

// recordShares records an event for each node of some reservations, unless one of the others has it for the same pod.
func (r *Recorder) recordShares(now time.Time, kind EventKind, some, others []inspect.Reservation) {
	common := map[[2]string]bool{}
	for _, other := range others {
		for _, name := range other.Nodes {
			common[[2]string{other.First.UID, name}] = true
		}
	}
	for _, v := range some {
		owner := &course{namespace: v.First.Namespace, id: v.First.Submission.ID}
		for _, name := range v.Nodes {
			if !common[[2]string{v.First.UID, name}] {
				r.record(now, Event{Kind: kind, course: owner, Node: name, UID: v.First.UID})
			}
		}
	}
}

// configured records how the tree differs from the last.
func (r *Recorder) configured(now time.Time) {
	r.counts.configure(r.engine.Config())
	for _, path := range slices.Sorted(maps.Keys(r.queues)) {
		if r.engine.Identity(path) == nil {
			r.forgetQueue(now, path, false)
		}
	}
	for _, q := range r.engine.Identities() {
		old := r.queues[q.Path]
		r.meetQueue(now, q)
		if old == nil {
			continue
		}
		r.queues[q.Path] = q.Spec
		changed := func(kind EventKind, before, after any) {
			if !reflect.DeepEqual(before, after) {
				r.record(now, Event{Kind: kind, Queue: q.Path})
			}
		}
		changed(QueueTypeSet, old.Parent, q.Spec.Parent)
		changed(QueueMaxSet, old.Max, q.Spec.Max)
		changed(QueueGuaranteeSet, old.Guaranteed, q.Spec.Guaranteed)
	}
}

func (r *Recorder) meetQueue(now time.Time, q *queue.Identity) {
	if q == nil || r.queues[q.Path] != nil {
		return
	}
	r.meetQueue(now, q.Parent)
	r.queues[q.Path] = q.Spec
	r.record(now, Event{Kind: QueueAdded, Queue: q.Path, Dynamic: q.Origin == queue.Dynamic})
}

func (r *Recorder) forgetQueue(now time.Time, path string, dynamic bool) {
	if r.queues[path] == nil {
		return
	}
	delete(r.queues, path)
	r.record(now, Event{Kind: QueueRemoved, Queue: path, Dynamic: dynamic})
}

// Events returns up to count events from an ID on, and the ID of the first of them.
// IDs count from 0. If the event with that ID is no longer kept, it begins with the oldest that is.
func (r *Reader) Events(id, count int) (events []Event, first int) {
	from := r.recorder
	from.mu.Lock()
	defer from.mu.Unlock()
	first = min(max(id, from.events.lowest()), from.events.next)
	return from.events.from(first, count), first
}
