package backlog

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/resource"
)

type lineKey struct {
	seat   *queue.Seat
	starts bool
	shape
	// For gangs, these sum up the roster. The shape has none.
	members int
	total   resource.Sketch
}

func keyOf(t *Batch) lineKey {
	key := lineKey{seat: t.group.seat, starts: t.group.starts, shape: t.shape}
	roster := t.terms.Roster
	if roster == nil {
		return key
	}
	key.terms.Roster = nil
	key.class = roster.Cohorts[0].Spec.Class
	var total resource.Vector
	for i := range roster.Cohorts {
		c := &roster.Cohorts[i]
		key.members += c.Count()
		total.AddTimes(c.Size.Request, c.Count())
	}
	key.total = total.Sketch()
	return key
}

// Line is waiting pods that one and the same thing blocks, whenever anything does.
type Line struct {
	lineKey
	batches order.Heap[*Batch]
	open    bool // to other applications' batches
	branch  *Branch

	// As of the last Settle: the pod that goes first, its request, and its application's group.
	first     *waiter
	request   *place.Request
	group     *group
	entry     order.Entry[*Line]
	short     *shortLine // nil without a length
	contender *contender // nil while it is in no contest
	ranked    bool       // it counts as such in its group
	stale     bool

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
	return len(g.batches) <= fewShapes || t.terms.Roster == nil && t.size.Pods() > t.Len() && g.seat.Leaf.Steady()
}

// takes reports whether a batch with the line's key may join it. A gang must be like its others, and of another application.
func (l *Line) takes(t *Batch) bool {
	inLine := func(other *Batch) bool { return other.line == l }
	return t.terms.Roster == nil || t.terms.Roster.Like(l.request.Roster) && !slices.ContainsFunc(t.group.batches, inLine)
}

// lineFor returns the line that a batch is to join.
func (b *Backlog) lineFor(t *Batch) *Line {
	key := keyOf(t)
	open := t.shares()
	if l := b.lines[key]; open && l != nil {
		if l.takes(t) {
			return l
		}
		open = false
	}
	l := &Line{
		lineKey: key, open: open, branch: b.branchOf(key.seat.Leaf), pool: unknownPool,
		request: b.placer.NewRequest(t.waiters.First().pod, t.terms), parking: parking{mask: ready},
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
		l.countRanked(false)
		b.moveGroup(g)
		l.group = nil
	}
	if len(l.batches) == 0 {
		b.end(l)
		return
	}
	if l.group == nil {
		l.group = l.batches[0].group
	}
	b.moveGroup(l.group)
	l.first = l.batches[0].waiters.First()
	if last := l.request; last.Roster != l.batches[0].terms.Roster {
		l.request = b.placer.NewRequest(l.first.pod, l.batches[0].terms)
		b.placer.Release(last)
	}
	l.request.SetFirst(l.first.pod)
	summary := l.summary()
	l.group.lines.Put(&l.entry, l, l.lead(), &summary)
	b.rank(l)
}

// rank files a line that hangs in its group in the other orders of its leaf.
func (b *Backlog) rank(l *Line) {
	b.ledger.Work().Look(1)
	if l.group.ranked == 0 {
		l.group.rerank(l.branch)
	}
	b.fileShort(l)
	b.fileContender(l)
	l.countRanked(l.short != nil || l.contender != nil)
}

func (l *Line) countRanked(ranked bool) {
	l.group.ranked += oneIf(ranked) - oneIf(l.ranked)
	l.ranked = ranked
}

func (b *Backlog) end(l *Line) {
	if l.short != nil && l.short.entry.Linked() {
		l.branch.short.Remove(&l.short.entry)
	}
	l.withdraw()
	if l.open {
		delete(b.lines, l.lineKey)
	}
	l.retry.Stop()
	b.unpark(l)
	b.unpass(l)
	b.placer.Release(l.request)
	b.context.Ended(l)
}
