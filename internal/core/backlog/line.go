package backlog

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// shape is what makes pods alike to nodes and to quotas.
type shape struct {
	size  *ledger.Size
	class ledger.Class
	bound time.Duration
	// roster is set for all that wait with a gang, and then nothing else is but the priority.
	roster                       *ledger.Roster
	domain                       *ledger.Domain
	priority                     int32
	driver, daemon, meek, urgent bool
}

// turn is a place in a leaf's order: the application's, then the pod's. Every
// batch and line keeps a copy, so that keys change one at a time.
type turn struct {
	app      order.Key
	priority int32
	head     entry
}

func (t *turn) compare(other *turn) int {
	if c := t.app.Compare(&other.app); c != 0 {
		return c
	}
	if t.priority != other.priority {
		return cmp.Compare(other.priority, t.priority)
	}
	return byAge(t.head, other.head)
}

// group is the waiting pods of one application.
type group struct {
	app     *ledger.Application
	batches order.Bag[*batch]
	key     order.Key
	seat    *queue.Seat
	starts  bool
	stale   bool
	counted uint64 // the pass of Explain that counted its start
}

type batchKey struct {
	app *ledger.Application
	shape
}

func keyOf(p *ledger.Pod) batchKey {
	spec := p.Spec
	key := batchKey{p.App, shape{
		size: p.Size, class: spec.Class, bound: spec.Bound, priority: spec.Priority, driver: spec.Driver, daemon: spec.Daemon, meek: spec.Meek,
	}}
	if part := p.Part; part != nil {
		if roster := part.Gang.Roster; roster != nil {
			key.shape = shape{roster: roster, priority: roster.Priority, bound: roster.Bound}
		} else {
			key.domain, key.urgent = part.Gang.Domain, part.Urgent
		}
	}
	return key
}

// batch is the pods of one application and priority in one line.
type batch struct {
	batchKey
	group    *group
	line     *Line
	pods     roll
	turn     turn
	position int
	inGroup  int32
	stale    bool

	// What Explain last said: the first marked pods were told one thing, the rest another.
	untold      bool
	marked      int
	first, rest *reason.Reason
	pool        int
}

func (t *batch) Compare(other *batch) int { return t.turn.compare(&other.turn) }
func (t *batch) Position() *int           { return &t.position }

func placeInGroup(t *batch) *int32 { return &t.inGroup }

type lineKey struct {
	seat   *queue.Seat
	starts bool
	shape
}

// Line is waiting pods that one and the same thing blocks, whenever anything does.
type Line struct {
	entry order.Entry[*Line]
	turn  turn
	// The head's batch, group and application, so that all can be fetched at once.
	first *batch
	group *group
	app   *ledger.Application

	branch  *branch
	batches order.Heap[*batch]
	stale   bool
	parking
	standing
	lineKey
	request place.Request
	// short is the line's place among those of its leaf that have a bound.
	short *shortLine

	// Errors counts the tries in a row on which the constraints have failed.
	Errors int
	// Retry is the engine's timer for waking the line.
	Retry *order.Timer
	// Claim belongs to the engine.
	Claim any
}

// Compare orders the lines of a leaf by their heads.
func (l *Line) Compare(other *Line) int { return l.turn.compare(&other.turn) }

// Request is the gang that goes first in the line. It is valid until the next change.
func (l *Line) Request() *place.Request {
	l.request.Lead(l.turn.head.pod[:])
	return &l.request
}

// Admit checks the head against its quotas and limits.
func (l *Line) Admit() queue.Verdict { return l.seat.Admit(&l.request.Ask, nil) }

// prefetch asks for what a try of the head will read, in two waves.
func (l *Line) prefetch() {
	head := l.turn.head.pod[0]
	prefetch.Of(head)
	prefetch.Of(l.seat)
	prefetch.Of(l.first)
	prefetch.Of(l.app)
	prefetch.Of(l.group)
	prefetch.All(l.batches)

	l.seat.Prefetch()
	l.app.Usage.Prefetch()
	prefetch.All(l.app.Priorities)
	prefetch.Of(&l.first.pods.pods[l.first.pods.first])
	prefetch.All(l.group.batches)
	prefetch.Of(head.Spec)
}

func (b *Backlog) join(p *ledger.Pod) {
	key := keyOf(p)
	g, ok := p.App.Backlog.(*group)
	if !ok {
		g = &group{app: p.App}
		p.App.Backlog = g
	}
	var t *batch
	if last := len(g.batches) - 1; last >= 0 && g.batches[last].batchKey == key {
		t = g.batches[last]
	} else if t = b.batches[key]; t == nil {
		t = &batch{batchKey: key, group: g}
		b.batches[key] = t
		g.batches.Add(t, placeInGroup)
		b.staleGroup(g)
	}
	t.pods.add(p)
	p.Backlog, t.untold = t, true
	b.staleBatch(t)
}

func (b *Backlog) staleGroup(g *group) {
	if !g.stale {
		g.stale, b.stale.groups = true, append(b.stale.groups, g)
	}
}

func (b *Backlog) staleBatch(t *batch) {
	if !t.stale {
		t.stale, b.stale.batches = true, append(b.stale.batches, t)
	}
}

func (b *Backlog) staleLine(l *Line) {
	if !l.stale {
		l.stale, b.stale.lines = true, append(b.stale.lines, l)
	}
}

func (b *Backlog) settleGroup(g *group) {
	g.stale = false
	a := g.app
	if a.Seat == nil {
		return // Its batches are empty, and about to go.
	}
	key := order.Key{
		Rank:  a.Seat.Leaf.RankApplication(&a.Usage, a.Priorities.Highest(), a.Submitted),
		Since: a.Submitted, Name: a.Name,
	}
	if key != g.key || a.Seat != g.seat || g.starts == a.Started {
		g.key, g.seat, g.starts = key, a.Seat, !a.Started
		for _, t := range g.batches {
			b.staleBatch(t)
		}
	}
}

func (b *Backlog) settleBatch(t *batch) {
	t.stale = false
	g, l := t.group, t.line
	if l != nil && (t.pods.count == 0 || l.seat != g.seat || l.starts != g.starts) {
		l.batches.Remove(t)
		b.staleLine(l)
		t.line = nil
	}
	if t.pods.count == 0 {
		delete(b.batches, t.batchKey)
		if g.batches.Remove(t, placeInGroup); len(g.batches) == 0 {
			g.app.Backlog = nil
		}
		return
	}
	t.pods.settle()
	t.turn = turn{g.key, t.priority, t.pods.head()}
	if t.line == nil {
		t.line = b.lineOf(lineKey{g.seat, g.starts, t.shape}, t.turn.head.pod[0])
		t.line.batches.Add(t)
	} else {
		t.line.batches.Fix(t)
	}
	b.staleLine(t.line)
}

func (b *Backlog) lineOf(key lineKey, pod *ledger.Pod) *Line {
	l := b.lines[key]
	if l == nil {
		l = &Line{lineKey: key, branch: b.branchOf(key.seat.Leaf), parking: parking{mask: ready}}
		b.placer.Init(&l.request, pod, key.roster)
		b.lines[key] = l
	}
	return l
}

func (b *Backlog) settleLine(l *Line) {
	l.stale = false
	b.staleBranch(l.branch)
	if len(l.batches) > 0 {
		l.first = l.batches[0]
		l.turn, l.group, l.app = l.first.turn, l.first.group, l.first.app
		prefetch.Of(l.turn.head.pod[0])
		l.turn.app.Recent = b.recentOf(l)
		summary := l.summary()
		if l.branch.lines.Put(&l.entry, l, summary); l.bound > 0 {
			l.branch.putShort(l, summary)
		}
		return
	}
	if l.entry.Linked() {
		l.branch.lines.Remove(&l.entry)
	}
	if l.short != nil {
		l.branch.short.Remove(&l.short.entry)
	}
	b.unpark(l)
	b.Resume(l)
	b.unpass(l)
	b.placer.Release(&l.request)
	delete(b.lines, l.lineKey)
}
