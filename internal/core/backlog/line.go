package backlog

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

type lineKey struct {
	seat   *queue.Seat
	starts bool
	shape
}

// Line is waiting pods that one and the same thing blocks, whenever anything does.
type Line struct {
	entry order.Entry[*Line]
	// The pod that goes first, with its batch, group and application, so that all can be fetched at once.
	head  entry
	first *batch
	group *group
	app   *ledger.Application

	branch  *branch
	batches order.Heap[*batch]
	stale   bool
	pool    int
	open    bool // to other applications' batches
	parking
	passing
	deferral
	lineKey
	request place.Request
	// short is the line's place among those of its leaf that have a bound.
	short *shortLine
	lone  [1]*batch // the storage of batches, while there is one

	// Errors counts the tries in a row on which the constraints have failed.
	Errors int
	// Retry is the engine's timer for waking the line.
	Retry *order.Timer
	// Claim belongs to the engine.
	Claim any
}

// Compare orders the lines of a group.
func (l *Line) Compare(other *Line) int {
	if l.priority != other.priority {
		return cmp.Compare(other.priority, l.priority)
	}
	return byAge(l.head, other.head)
}

func (l *Line) lead() order.Lead {
	return order.Lead{First: order.OfInt(-int64(l.priority)), Second: order.OfInt(l.head.created)}
}

// Request is the gang that goes first in the line. It is valid until the next change.
func (l *Line) Request() *place.Request {
	l.request.Lead(l.head.pod[:])
	return &l.request
}

// Admit checks the head against its quotas and limits.
func (l *Line) Admit() queue.Verdict { return l.seat.Admit(&l.request.Ask, nil) }

// prefetch asks for what a try of the head will read, in two waves.
func (l *Line) prefetch() {
	prefetch.Of(l.head.pod[0])
	prefetch.Of(l.seat)
	prefetch.Of(l.first)
	prefetch.Of(l.app)

	l.seat.Prefetch()
	l.app.Usage.Prefetch()
	prefetch.All(l.app.Priorities)
	prefetch.Of(&l.first.pods.pods[0])
}

// shares reports whether a batch is to be in one line with those of other applications.
//
// A change in an application's rank touches each line that it shares, so one of
// many shapes shares none where every decision changes its rank. Nor is a line
// listed for it that nobody else would join.
func (t *batch) shares() bool {
	g := t.group
	return t.roster == nil && (len(g.batches) <= fewShapes || t.size.Pods() > t.pods.count && g.seat.Leaf.Steady())
}

// lineFor returns the line that a batch is to join.
func (b *Backlog) lineFor(t *batch) *Line {
	g := t.group
	key := lineKey{g.seat, g.starts, t.shape}
	open := t.shares()
	if open {
		if l := b.lines[key]; l != nil {
			return l
		}
	}
	l := &Line{lineKey: key, open: open, pool: -1, branch: b.branchOf(key.seat.Leaf), parking: parking{mask: ready}}
	l.batches = l.lone[:0]
	if b.placer.Init(&l.request, t.pods.head().pod[0], key.roster); open {
		b.lines[key] = l
	}
	return l
}

func (l *Line) add(t *batch) {
	if len(l.batches) == 1 {
		l.batches[0].group.sharing.Add(l.batches[0], placeInSharing)
	}
	if len(l.batches) > 0 {
		t.group.sharing.Add(t, placeInSharing)
	}
	l.batches.Add(t)
	t.line = l
}

func (l *Line) remove(t *batch) {
	if l.batches.Remove(t); len(l.batches) > 0 {
		t.group.sharing.Remove(t, placeInSharing)
	}
	if len(l.batches) == 1 {
		l.batches[0].group.sharing.Remove(l.batches[0], placeInSharing)
	}
	t.line = nil
}

func (b *Backlog) staleLine(l *Line) {
	if !l.stale {
		l.stale, b.stale.lines = true, append(b.stale.lines, l)
	}
}

// settleLine hangs a line in the group of its first batch, or ends it if it has none.
func (b *Backlog) settleLine(l *Line) {
	l.stale = false
	if g := l.group; g != nil && (len(l.batches) == 0 || l.batches[0].group != g) {
		g.lines.Remove(&l.entry)
		g.countBounded(l, -1)
		b.moveGroup(g)
		l.group = nil
	}
	if len(l.batches) == 0 {
		b.end(l)
		return
	}
	if l.first = l.batches[0]; l.group == nil {
		l.group, l.app = l.first.group, l.first.group.app
		l.group.countBounded(l, 1)
	}
	b.moveGroup(l.group)
	l.head = l.first.pods.head()
	l.first.pods.prefetch()
	summary := l.summary()
	if l.group.lines.Put(&l.entry, l, l.lead(), &summary); l.bound > 0 {
		b.fileShort(l)
	}
}

func (b *Backlog) end(l *Line) {
	if l.short != nil && l.short.entry.Linked() {
		l.branch.short.Remove(&l.short.entry)
	}
	b.unpark(l)
	b.Resume(l)
	b.unpass(l)
	if b.placer.Release(&l.request); l.open {
		delete(b.lines, l.lineKey)
		l.open = false
	}
}
