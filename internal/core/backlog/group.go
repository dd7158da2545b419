package backlog

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// group is the waiting pods of one application. The lines that it leads hang in
// it, so that a change in its rank moves one thing, however many shapes it has.
type group struct {
	app *ledger.Application
	// key orders the batches of a line, and so changes together with their positions.
	key    order.Key
	seat   *queue.Seat
	starts bool // it is yet to start, and its seat counts starts

	batches order.Bag[*Batch]
	byShape map[shape]*Batch  // nil while there are few
	sharing order.Bag[*Batch] // those that are in a line with others

	// While it leads any line it is in a branch, under its key with its user's decayed usage.
	lines order.Tree[*Line]
	// Ranked counts those lines that are also among the short or in a contest. They are there under
	// rankedAs, a copy of the key that may lag. Missed counts the changes of filed since that copy was made.
	ranked, missed int
	rankedAs       order.Key
	entry          order.Entry[*group]
	branch         *Branch
	filed          order.Key
	// since is when the pod that goes first was created.
	since int64
	// reminder runs before the application can have been passed over for too long.
	reminder *timer.Timer

	stale, moved bool
}

func (g *group) Compare(other *group) int { return g.filed.Compare(&other.filed) }

func (b *Backlog) groupOf(app *ledger.Application) *group {
	g := b.groups[app]
	if g == nil {
		g = &group{app: app, key: order.Key{Name: app.Name()}}
		b.groups[app] = g
	}
	return g
}

func (g *group) batchOf(s *shape) *Batch {
	if g.byShape != nil {
		return g.byShape[*s]
	}
	for _, t := range g.batches {
		if t.shape == *s {
			return t
		}
	}
	return nil
}

func (g *group) add(t *Batch) {
	g.batches.Add(t, indexInGroup)
	switch {
	case g.byShape != nil:
		g.byShape[t.shape] = t
	case len(g.batches) > fewShapes:
		g.byShape = map[shape]*Batch{}
		for _, t := range g.batches {
			g.byShape[t.shape] = t
		}
	}
}

func (g *group) remove(t *Batch) {
	g.batches.Remove(t, indexInGroup)
	if g.byShape != nil {
		delete(g.byShape, t.shape)
	}
}

func (b *Backlog) staleGroup(g *group) {
	if !g.stale {
		g.stale = true
		b.stale.groups = append(b.stale.groups, g)
	}
}

// moveGroup has a group put where its key and its lines now say.
func (b *Backlog) moveGroup(g *group) {
	if !g.moved {
		g.moved = true
		b.stale.moved = append(b.stale.moved, g)
	}
}

// rankGroup brings a group's key up to date.
func (b *Backlog) rankGroup(g *group) {
	g.stale = false
	a := g.app
	if a.Seat() == nil || len(a.Priorities()) == 0 {
		return // Its batches are empty, and about to go.
	}
	starts := !a.Started() && a.Seat().CountsStarts
	if a.Seat() != g.seat || starts != g.starts {
		g.seat = a.Seat()
		g.starts = starts
		for _, t := range g.batches {
			b.staleBatch(t)
		}
	}
	usage := a.Usage()
	if b.isPassedOver(g) {
		usage = &queue.Usage{}
	}
	rank := g.seat.Leaf.RankApplication(usage, a.Priority(), a.Submitted())
	if rank == g.key.Rank && a.Submitted() == g.key.Since {
		return
	}
	g.key.Rank = rank
	g.key.Since = a.Submitted()
	for _, t := range g.sharing {
		l := t.line
		l.batches.Fix(t)
		if l.batches[0].group != l.group {
			b.staleLine(l)
		}
	}
	b.moveGroup(g)
}

// passedOverAfter is how long an application waits without a start before it is ranked as if it ran nothing.
// Else each new application would go before it for ever, in a leaf that orders by share.
const passedOverAfter = 12 * time.Hour

// isPassedOver reports whether a group's application has waited for that long. If it may yet, it is ranked again then.
func (b *Backlog) isPassedOver(g *group) bool {
	if g.app.Placed() == 0 || g.seat.Leaf.Steady() || g.reminder.Pending() {
		return false
	}
	now := b.timers.Now()
	due := time.UnixMicro(g.app.Served()).Add(passedOverAfter)
	if !due.After(now) {
		due = time.UnixMicro(max(g.app.Served(), g.oldest(now))).Add(passedOverAfter)
	}
	if due.After(now) {
		g.reminder = b.timers.At(due, func() { b.staleGroup(g) })
		return false
	}
	return true
}

// oldest is when the first of a group's waiting pods was created.
func (g *group) oldest(now time.Time) int64 {
	created := now.UnixMicro()
	for _, t := range g.batches {
		if t.Len() > 0 {
			created = min(created, t.waiters.First().created)
		}
	}
	return created
}

// fileGroup puts a group in the branch of its leaf, or takes it out if it leads no line.
func (b *Backlog) fileGroup(g *group) {
	g.moved = false
	var to *Branch
	if !g.lines.Empty() {
		first := g.lines.First()
		to = first.branch
		g.since = first.first.created
	}
	if from := g.branch; from != nil && from != to {
		from.groups.Remove(&g.entry)
		b.staleBranch(from)
	}
	g.branch = to
	if to == nil {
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
	to.groups.Put(&g.entry, g, g.filed.Lead(), g.lines.Summary())
	// The lines of an application with many follow only after many changes, so that each costs the same.
	g.missed++
	if g.ranked > 0 && g.missed*fewShapes >= g.ranked {
		g.rerank(to)
		g.lines.Each(b.rank)
	}
}

// rerank has a group's lines ranked under its present key from now on.
func (g *group) rerank(br *Branch) {
	g.missed = 0
	g.rankedAs = g.key
	g.rankedAs.Recent = br.recentOf(g.seat)
}
