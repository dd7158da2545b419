// Package backlog keeps the waiting pods in scheduling order, and finds the
// first that is worth a try.
//
// Pods that are alike in all that can block them form a Line: one shape, one
// seat. Only the head of a line is ever tried, and when it is blocked the whole
// line is parked at once. Within a line, the pods of one application form a
// batch. A gang has a line to itself, as may an application of many shapes.
//
// A line hangs in the group of the application that heads it, and the groups in
// a tree of branches that mirrors the queues. Parked lines stay in it, marked
// with what they wait for and how much they need, and each subtree knows the
// least need in it. Freed room or quota so finds the first line that it fits
// without waking any other.
//
// Changes only mark things stale. Settle brings the order up to date, from the
// applications up to the root, once for any number of changes.
package backlog

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Backlog is all waiting pods. It lasts as long as one configuration does.
type Backlog struct {
	ledger *ledger.Ledger
	placer *place.Placer

	root  *branch
	lines map[lineKey]*Line // those that are open
	aside order.Bag[*aside]

	gates       lots[*queue.Gate]
	crowds      map[*queue.Gate]*crowd
	crowdsMade  uint
	easedCrowds []*crowd

	classes lots[ledger.Class]
	fresh   fresh
	bounds  []bound
	only    uint64 // bits that the lines which a search finds must have

	contender *Line
	passed    order.Bag[*Line]
	deferred  lots[*queue.Queue]

	stale struct {
		groups   []*group
		batches  []*batch
		lines    []*Line
		moved    []*group
		branches [queue.MaxDepth + 1][]*branch // by depth; a remnant may be one below the limit
		deepest  int
	}
	decayed   bool // some branch has ordered by decayed usage
	refreshed time.Time
	pass      uint64 // of Explain
}

// New files the ledger's waiting pods. All are ready to be tried.
func New(l *ledger.Ledger, placer *place.Placer) *Backlog {
	b := &Backlog{
		ledger: l, placer: placer, lines: map[lineKey]*Line{},
		gates: lots[*queue.Gate]{}, crowds: map[*queue.Gate]*crowd{}, classes: lots[ledger.Class]{}, deferred: lots[*queue.Queue]{},
	}
	b.root = b.branchOf(l.Tree.Root)
	for _, a := range l.Applications {
		a.Backlog = nil
	}
	for _, p := range l.Pods {
		p.Backlog = nil
		b.File(p)
	}
	return b
}

// Follow takes note of one move in the ledger.
func (b *Backlog) Follow(change *ledger.Change) {
	p, from := change.Pod, &change.From
	// What ends in time on a reserved node leaves more of it spare.
	if from.Node != nil && (from.Node != p.Node || from.Size != p.Size || from.End != p.End && p.Node.Reserved()) {
		b.Gained(from.Node)
	}
	if from.Node == p.Node && p.Node != nil && from.SameUsage(&p.Standing) {
		return // A bind was confirmed, or the like.
	}
	b.File(p)
	b.touch(from)
	if from.App != p.App || from.Seat != p.Seat {
		b.touch(&p.Standing)
	}
}

// touch marks the keys that depend on a pod's usage or priority.
func (b *Backlog) touch(s *ledger.Standing) {
	if s.Seat == nil {
		return
	}
	if g, ok := s.App.Backlog.(*group); ok {
		b.staleGroup(g)
	}
	for q := s.Seat.Leaf; q != nil; q = q.Parent {
		if br, ok := q.Backlog.(*branch); ok {
			b.staleBranch(br)
			return
		}
	}
}

// File puts a pod where its record says that it belongs. Moves in the ledger
// need no call; a change of Hindrance, Setback or Part does.
func (b *Backlog) File(p *ledger.Pod) {
	waits := p.State == ledger.Waiting
	inLine := waits && p.Seat != nil && p.App.Hindrance == nil && !p.BackingOff() && p.Part.Hindrance() == nil
	switch at := p.Backlog.(type) {
	case *batch:
		if inLine && at.group.app == p.App && at.shape == shapeOf(p) {
			return
		}
		at.pods.remove(p)
		at.untold = true
		b.staleBatch(at)
	case *aside:
		if waits && !inLine {
			return
		}
		b.aside.Remove(at, placeOfAside)
	}
	switch p.Backlog = nil; {
	case inLine:
		b.join(p)
	case waits && (p.App == nil || p.Seat != nil || p.App.Hindrance != nil): // Else it is about to get a seat.
		at := &aside{pod: p}
		p.Backlog = at
		b.aside.Add(at, placeOfAside)
	}
}

// aside holds a pod that waits for something of its own, outside any line.
type aside struct {
	pod   *ledger.Pod
	place int32
}

func placeOfAside(a *aside) *int32 { return &a.place }

// Settle brings the order up to date. The tree's capacities must be current.
func (b *Backlog) Settle(now time.Time, resized bool) {
	// Decayed usage moves with time alone, so its keys are refreshed now and then.
	const refreshEvery = time.Second
	if refresh := b.decayed && now.Sub(b.refreshed) >= refreshEvery; refresh || resized {
		b.refreshed = now
		b.rekey(b.root, resized)
	}
	drain(&b.stale.groups, b.rankGroup)
	drain(&b.stale.batches, b.settleBatch)
	b.ledger.Tree.TakeEased(b.eased)
	drain(&b.stale.lines, b.settleLine)
	drain(&b.stale.moved, b.fileGroup)
	for ; b.stale.deepest >= 0; b.stale.deepest-- {
		drain(&b.stale.branches[b.stale.deepest], b.settleBranch)
	}
}

func drain[T any](stale *[]*T, settle func(*T)) {
	for i, item := range *stale {
		settle(item)
		(*stale)[i] = nil
	}
	*stale = (*stale)[:0]
}
