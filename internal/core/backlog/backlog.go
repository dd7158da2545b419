// Package backlog keeps the waiting pods in scheduling order, and finds the
// first that is worth a try.
//
// Pods that are alike in all that can block them form a Line: one shape, one
// seat. Only the first pod of a line is ever tried, and when it is blocked the whole
// line is parked at once. Within a line, the pods of one application form a
// Batch. Like gangs share a line too. An application of many shapes may have lines of its own.
//
// A line hangs in the group of the application that leads it, and the groups in
// a tree of branches that mirrors the queues. Parked lines stay in it, marked
// with what they wait for and how much they need, and each subtree knows the
// least need in it. Freed room or quota so finds the first line that it fits
// without waking any other.
//
// Changes only mark things stale. Settle brings the order up to date, from the
// applications up to the root, once for any number of changes.
package backlog

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// Context tells the backlog what the packages above it know.
type Context interface {
	// TermsOf returns what a waiting pod's gang asks of it, and a reason if the pod is not to be tried now.
	// Whoever changes either calls File.
	TermsOf(*ledger.Pod) (place.Terms, *reason.Reason)
	// WithheldFrom returns what reservations mean for a line's first gang.
	WithheldFrom(*Line) place.Withheld
	// Backfills reports whether a line is behind a reservation of its own leaf for what it needs.
	Backfills(*Line) bool
	// Wear is how often an application has been evicted.
	Wear(*ledger.Application) int
	// Ended says that a line has no more pods, and will get none.
	Ended(*Line)
}

// Backlog is all waiting pods.
type Backlog struct {
	ledger  *ledger.Ledger
	placer  *place.Placer
	timers  *timer.Queue
	context Context

	root     *Branch
	branches queue.Table[*Branch]
	groups   map[*ledger.Application]*group
	lines    map[lineKey]*Line // those that other applications' batches may join
	waiters  ledger.Table[*waiter]
	aside    order.Bag[*waiter]

	gates   gates
	classes order.Bags[ledger.Class, *Line] // that the constraints have refused
	fresh   fresh
	search  search
	sweeps  sweeps

	// loosened is set from when reservations may bind other lines than before, until a search has found none of those to be due.
	loosened   bool
	loosenings uint64 // calls of Loosen
	passed     order.Bag[*Line]

	stale     stale
	decayed   bool // some branch has ordered by decayed usage
	refreshed time.Time
}

// stale is what Settle has to see to, in that order.
type stale struct {
	groups   []*group
	batches  []*Batch
	lines    []*Line
	moved    []*group
	branches [queue.MaxDepth + 1][]*Branch // by depth; a remnant may be one below the limit
	deepest  int
}

// New returns an empty backlog.
func New(l *ledger.Ledger, placer *place.Placer, timers *timer.Queue, context Context) *Backlog {
	b := &Backlog{ledger: l, placer: placer, timers: timers, context: context}
	b.Reset()
	return b
}

// Reset ends all lines, and files the ledger's waiting pods anew.
// All are then ready to be tried. It follows a reload.
func (b *Backlog) Reset() {
	if b.root != nil {
		b.dropLines(b.root)
	}
	for _, g := range b.groups {
		g.reminder.Stop()
	}
	*b = Backlog{
		ledger: b.ledger, placer: b.placer, timers: b.timers, context: b.context,
		groups:  map[*ledger.Application]*group{},
		lines:   map[lineKey]*Line{},
		gates:   newGates(),
		classes: order.Bags[ledger.Class, *Line]{},
	}
	b.root = b.branchOf(b.ledger.Tree().Root)
	for _, p := range b.ledger.Pods() {
		b.File(p)
	}
}

func (b *Backlog) dropLines(br *Branch) {
	br.EachChild(b.dropLines)
	br.EachLine(func(l *Line) {
		l.retry.Stop()
		b.context.Ended(l)
	})
}

// Follow implements ledger.Follower.
func (b *Backlog) Follow(change *ledger.Change) {
	p, from := change.Pod, &change.From
	if freesRoom(change) {
		b.Gained(from.Node)
	}
	if from.Node != nil && from.Node == p.Node() && change.SameUsage() {
		return // A bind was confirmed, or the like.
	}
	if from.State == ledger.Waiting || p.State() == ledger.Waiting {
		b.File(p)
	}
	b.touch(from.App, from.Seat)
	if from.App != p.App() || from.Seat != p.Seat() {
		b.touch(p.App(), p.Seat())
	}
}

// freesRoom reports whether a move may have left more room on the pod's old node.
// On a reserved node, a pod that will end in time leaves more of it spare.
func freesRoom(change *ledger.Change) bool {
	p, from := change.Pod, &change.From
	if from.Node == nil {
		return false
	}
	moved := from.Node != p.Node() || from.Size != p.Size() || !slices.Equal(from.Devices, p.Devices())
	return moved || from.Likely != p.Likely() && p.Node().Reserved()
}

// Reorder follows a change in an application's rank that no move of a pod has made.
func (b *Backlog) Reorder(app *ledger.Application) { b.touch(app, app.Seat()) }

// WithheldFrom returns what reservations mean for a line, where it is in the order.
func (b *Backlog) WithheldFrom(l *Line) place.Withheld { return b.context.WithheldFrom(l) }

// Touch says that the rank of a seat's queues has changed, though none of their pods has moved.
func (b *Backlog) Touch(seat *queue.Seat) { b.touch(nil, seat) }

// touch marks the keys that depend on a pod's usage or priority.
func (b *Backlog) touch(app *ledger.Application, seat *queue.Seat) {
	if seat == nil {
		return
	}
	if g := b.groups[app]; g != nil {
		b.staleGroup(g)
	}
	for q := seat.Leaf; q != nil; q = q.Parent {
		if br := b.branches.Get(q); br != nil {
			b.staleBranch(br)
			return
		}
	}
}

// Settle brings the order up to date. The tree's capacities must be current, and resized says that they have changed.
func (b *Backlog) Settle(resized bool) {
	// Decayed usage moves with time alone, so its keys are refreshed now and then.
	const refreshEvery = time.Second
	now := b.timers.Now()
	if resized || b.decayed && now.Sub(b.refreshed) >= refreshEvery {
		b.refreshed = now
		b.rekey(b.root, resized)
	}
	drain(&b.stale.groups, b.rankGroup)
	drain(&b.stale.batches, b.settleBatch)
	b.ledger.Tree().TakeEased(b.eased)
	drain(&b.stale.lines, b.settleLine)
	drain(&b.stale.moved, b.fileGroup)
	for ; b.stale.deepest >= 0; b.stale.deepest-- {
		drain(&b.stale.branches[b.stale.deepest], b.settleBranch)
	}
}

// Settled reports that no pod has joined or left a line since Settle.
func (b *Backlog) Settled() bool { return len(b.stale.batches) == 0 }

func drain[T any](stale *[]*T, settle func(*T)) {
	for i, item := range *stale {
		settle(item)
		(*stale)[i] = nil
	}
	*stale = (*stale)[:0]
}
