package view

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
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

	course *course
	size   *ledger.Size
}

// Application returns the application that the event is about, or nothing.
func (e *Event) Application() (namespace, id string) {
	if e.course == nil {
		return "", ""
	}
	return e.course.namespace, e.course.id
}

// Amounts returns a pod's request or a node's capacity, or nothing.
func (e *Event) Amounts() resource.List {
	if e.size == nil {
		return nil
	}
	return e.size.List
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
		for ; q != nil && r.books.Tree.Lookup(q.Path) == nil; q = q.Parent {
			r.forgetQueue(now, q.Path, q.Origin == queue.Dynamic)
		}
	}
	r.vacated = nil
	if v := r.engine.Reservation(); v != r.reservation {
		r.recordShares(now, NodeUnreserved, r.reservation, v)
		r.recordShares(now, NodeReserved, v, r.reservation)
		r.reservation = v
	}
	if len(r.fresh) > 0 {
		r.publish()
	}
}

// recordShares records an event for each node of a reservation. If the other
// reservation is for the same pod, the nodes that they have in common are left out.
func (r *Recorder) recordShares(now time.Time, kind EventKind, v, other *place.Reservation) {
	if v == nil {
		return
	}
	common := map[string]bool{}
	if other != nil && other.Head == v.Head {
		for _, share := range other.Shares {
			common[share.Node.Name] = true
		}
	}
	owner := &course{namespace: v.Head.Spec.Namespace, id: v.Head.Spec.Claim.ID}
	for _, share := range v.Shares {
		if !common[share.Node.Name] {
			r.record(now, Event{Kind: kind, course: owner, Node: share.Node.Name, UID: v.Head.Spec.UID})
		}
	}
}

// configured records how the tree differs from the last.
func (r *Recorder) configured(now time.Time) {
	tree := r.books.Tree
	r.counts.configure(tree)
	for _, path := range slices.Sorted(maps.Keys(r.queues)) {
		if tree.Lookup(path) == nil {
			r.forgetQueue(now, path, false)
		}
	}
	for q := range tree.All() {
		old := r.queues[q.Path]
		r.meetQueue(now, q)
		if old == nil || q.Origin == queue.Remnant {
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

func (r *Recorder) meetQueue(now time.Time, q *queue.Queue) {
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
