package backlog

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

type lineKey struct {
	seat   *queue.Seat
	starts bool
	shape
}

// Line is waiting pods that one and the same thing blocks, whenever anything does.
type Line struct {
	lineKey
	batches order.Heap[*Batch]
	open    bool // to other applications' batches
	branch  *Branch

	// As of the last Settle: the pod that goes first, its request, and its application's group.
	first   *waiter
	request *place.Request
	group   *group
	entry   order.Entry[*Line]
	short   *shortLine // nil without a max runtime
	stale   bool

	parking
	// pool is where its pods count as pending, or unknownPool until it is first parked.
	pool int
	// passed is set while it is known to have no use for a reservation.
	passed   bool
	inPassed int32
	// errors counts the tries in a row on which the constraints have failed.
	errors int
	retry  *timer.Timer
}

const unknownPool = -1

// Compare orders the lines of a group.
func (l *Line) Compare(other *Line) int {
	if l.priority != other.priority {
		return cmp.Compare(other.priority, l.priority)
	}
	return l.first.Compare(other.first)
}

func (l *Line) lead() order.Lead {
	return order.Lead{First: order.OfInt(-int64(l.priority)), Second: order.OfInt(l.first.created)}
}

// Request is the gang that goes first in the line, as of the last Settle. The next may change it.
func (l *Line) Request() *place.Request { return l.request }

// Batches returns the line's batches, in no order. They are to be read only.
func (l *Line) Batches() []*Batch { return l.batches }

// shares reports whether a batch is to be in one line with those of other applications.
//
// A change in an application's rank touches each line that it shares. So an application
// of many shapes shares none in a leaf where every decision changes its rank, and none
// that no other pod would join.
func (t *Batch) shares() bool {
	g := t.group
	return t.terms.Roster == nil && (len(g.batches) <= fewShapes || t.size.Pods() > t.Len() && g.seat.Leaf.Steady())
}

// lineFor returns the line that a batch is to join.
func (b *Backlog) lineFor(t *Batch) *Line {
	key := lineKey{t.group.seat, t.group.starts, t.shape}
	open := t.shares()
	if open {
		if l := b.lines[key]; l != nil {
			return l
		}
	}
	l := &Line{
		lineKey: key, open: open, branch: b.branchOf(key.seat.Leaf), pool: unknownPool,
		request: b.placer.NewRequest(t.waiters.First().pod, key.terms), parking: parking{mask: ready},
	}
	if open {
		b.lines[key] = l
	}
	return l
}

func (l *Line) add(t *Batch) {
	if len(l.batches) == 1 {
		l.batches[0].group.sharing.Add(l.batches[0], indexInSharing)
	}
	if len(l.batches) > 0 {
		t.group.sharing.Add(t, indexInSharing)
	}
	l.batches.Add(t)
	t.line = l
}

func (l *Line) remove(t *Batch) {
	l.batches.Remove(t)
	t.line = nil
	if len(l.batches) > 0 {
		t.group.sharing.Remove(t, indexInSharing)
	}
	if len(l.batches) == 1 {
		l.batches[0].group.sharing.Remove(l.batches[0], indexInSharing)
	}
}

func (b *Backlog) staleLine(l *Line) {
	if !l.stale {
		l.stale = true
		b.stale.lines = append(b.stale.lines, l)
	}
}

// settleLine hangs a line in the group of its first batch, or ends it if it has none.
func (b *Backlog) settleLine(l *Line) {
	l.stale = false
	if g := l.group; g != nil && (len(l.batches) == 0 || l.batches[0].group != g) {
		g.lines.Remove(&l.entry)
		g.countTimed(l, -1)
		b.moveGroup(g)
		l.group = nil
	}
	if len(l.batches) == 0 {
		b.end(l)
		return
	}
	if l.group == nil {
		l.group = l.batches[0].group
		l.group.countTimed(l, 1)
	}
	b.moveGroup(l.group)
	l.first = l.batches[0].waiters.First()
	l.request.SetFirst(l.first.pod)
	summary := l.summary()
	l.group.lines.Put(&l.entry, l, l.lead(), &summary)
	b.fileShort(l)
}

func (b *Backlog) end(l *Line) {
	if l.short != nil && l.short.entry.Linked() {
		l.branch.short.Remove(&l.short.entry)
	}
	if l.open {
		delete(b.lines, l.lineKey)
	}
	l.retry.Stop()
	b.unpark(l)
	b.unpass(l)
	b.placer.Release(l.request)
	b.context.Ended(l)
}
