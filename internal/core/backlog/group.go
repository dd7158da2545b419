package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// group is the waiting pods of one application. The lines that it heads hang in
// it, so that a change in its rank moves one thing, however many shapes it has.
type group struct {
	app *ledger.Application
	// key orders the batches of a line, and so changes together with their places.
	key    order.Key
	seat   *queue.Seat
	starts bool // it is yet to start, and its seat counts starts

	// While it heads any line it is in a branch, under its key with its user's decayed usage.
	lines  order.Tree[*Line]
	entry  order.Entry[*group]
	branch *branch
	filed  order.Key
	// since is when the pod that goes first was created.
	since int64

	stale, moved bool
	bounded      int32 // of its lines, those with a bound
	batches      order.Bag[*batch]
	byShape      map[shape]*batch  // nil while there are few
	sharing      order.Bag[*batch] // those that are in a line with others
	counted      uint64            // the pass of Explain that counted its start
}

func (g *group) Compare(other *group) int { return g.filed.Compare(&other.filed) }

func (b *Backlog) staleGroup(g *group) {
	if !g.stale {
		g.stale, b.stale.groups = true, append(b.stale.groups, g)
	}
}

// moveGroup has a group put where its key and its lines now say.
func (b *Backlog) moveGroup(g *group) {
	if !g.moved {
		g.moved, b.stale.moved = true, append(b.stale.moved, g)
	}
}

// rankGroup brings a group's key up to date.
func (b *Backlog) rankGroup(g *group) {
	g.stale = false
	a := g.app
	if a.Seat == nil || len(a.Priorities) == 0 {
		return // Its batches are empty, and about to go.
	}
	if starts := !a.Started && a.Seat.CountsStarts; a.Seat != g.seat || starts != g.starts {
		g.seat, g.starts = a.Seat, starts
		for _, t := range g.batches {
			b.staleBatch(t)
		}
	}
	rank := a.Seat.Leaf.RankApplication(&a.Usage, a.Priorities.Highest(), a.Submitted)
	if rank == g.key.Rank && a.Submitted == g.key.Since {
		return
	}
	g.key.Rank, g.key.Since = rank, a.Submitted
	for _, t := range g.sharing {
		if t.line.batches.Fix(t); t.line.batches[0] != t.line.first {
			b.staleLine(t.line)
		}
	}
	b.moveGroup(g)
}

func (b *Backlog) fileGroup(g *group) {
	g.moved = false
	var to *branch
	if !g.lines.Empty() {
		first := g.lines.First()
		to, g.since = first.branch, first.head.created
	}
	if from := g.branch; from != nil && from != to {
		from.groups.Remove(&g.entry)
		b.staleBranch(from)
	}
	if g.branch = to; to == nil {
		return
	}
	b.staleBranch(to)
	recent := to.recentOf(g.seat)
	if g.entry.Linked() && g.filed.Rank == g.key.Rank && g.filed.Since == g.key.Since && g.filed.Recent == recent {
		to.groups.Summarize(&g.entry, g.lines.Summary())
		return
	}
	g.filed = g.key
	g.filed.Recent = recent
	if to.groups.Put(&g.entry, g, g.filed.Lead(), g.lines.Summary()); g.bounded > 0 {
		g.lines.Each(b.fileShort)
	}
}
