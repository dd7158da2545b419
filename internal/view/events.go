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
	PodTold
	PodWithdrawn
	PodAllocated
	PodReleased
	PodEvicted

	ApplicationAdded
	ApplicationEntered // the phase in Object
	ApplicationRemoved
	BarredByQueue
	FreedByQueue
	BarredByLimit
	FreedByLimit

	NodeAdded
	NodeRemoved
	NodeResized
	NodeCordonChanged
	NodeAllocated
	NodeReleased
	NodeReserved
	NodeUnreserved

	QueueAdded
	QueueRemoved
	DynamicQueueAdded
	DynamicQueueRemoved
	QueueTypeSet
	QueueMaxSet
	QueueGuaranteeSet
	QueueEntered
	QueueLeft

	UserCharged
	UserCredited
	GroupCharged
	GroupCredited
)

// Event is something that has happened. It points only at what exists already, and keeps no pod alive.
type Event struct {
	Nanos int64
	// Object is the node, queue, user or group that it is about, if any.
	Object string
	// UID is a pod's. For a user or a group it is the queue's path.
	UID  string
	Why  *reason.Reason
	Kind EventKind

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

// recordShares records the nodes of one reservation that another, for the same pod, does not have.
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
			r.record(now, Event{Kind: kind, course: owner, Object: share.Node.Name, UID: v.Head.Spec.UID})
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
				r.record(now, Event{Kind: kind, Object: q.Path})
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
	kind := QueueAdded
	r.queues[q.Path] = q.Spec
	if q.Origin == queue.Dynamic {
		kind = DynamicQueueAdded
	}
	r.record(now, Event{Kind: kind, Object: q.Path})
}

func (r *Recorder) forgetQueue(now time.Time, path string, dynamic bool) {
	if r.queues[path] == nil {
		return
	}
	delete(r.queues, path)
	kind := QueueRemoved
	if dynamic {
		kind = DynamicQueueRemoved
	}
	r.record(now, Event{Kind: kind, Object: path})
}

// Events returns up to count events from an ID on, and the IDs of the oldest that
// is kept and of the next to come. It returns none if the ID is outside those.
func (r *Reader) Events(id, count int) (events []Event, lowest, next int) {
	from := r.recorder
	from.mu.Lock()
	defer from.mu.Unlock()
	lowest = from.events.lowest()
	next = from.events.next
	if id >= lowest && id < next {
		events = from.events.from(id, count)
	}
	return events, lowest, next
}
