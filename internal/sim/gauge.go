package sim

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/sim/measure"
)

// gauge listens to the ledger, for what only the engine knows: which queue a job
// is in, and how each queue stands to its guarantee.
type gauge struct {
	*measure.Meter
	engine inspect.Inspector
	charts bool
	queues map[string]*watched
	all    []*watched // the same, in the order of their coming, which is quicker to walk
	moved  []*watched // since the last instant
	// reshared is set when a queue is new to the charts. Resizes are the engine's, as of the last instant.
	reshared bool
	resizes  uint64
}

type watched struct {
	path   string
	parent *watched // nil for root
	tally  *measure.Tally
	moved  bool
}

func newGauge(engine *core.Engine, meter *measure.Meter, charts bool) *gauge {
	g := &gauge{Meter: meter, engine: engine.Inspect(), charts: charts, queues: map[string]*watched{}}
	engine.Listen(g)
	return g
}

func (g *gauge) tally(path string) *measure.Tally {
	g.reshared = g.reshared || g.charts && g.queues[path] == nil && len(g.queues) < measure.MaxCharted
	return g.Tally(path)
}

// watch returns the record of a queue, which it makes if need be.
func (g *gauge) watch(q *queue.Identity) *watched {
	w := g.queues[q.Path]
	if w != nil {
		return w
	}
	w = &watched{path: q.Path, tally: g.tally(q.Path)}
	g.queues[q.Path] = w
	g.all = append(g.all, w)
	if q.Parent != nil {
		w.parent = g.watch(q.Parent)
	}
	return w
}

// markMoved has a queue, and those above it, looked at when the instant ends.
func (g *gauge) markMoved(w *watched) {
	for ; w != nil && !w.moved; w = w.parent {
		w.moved = true
		g.moved = append(g.moved, w)
	}
}

// Pod implements ledger.Listener.
func (g *gauge) Pod(entry ledger.PodEntry) {
	leaf := cmp.Or(entry.After.Queue, entry.Before.Queue)
	if leaf == nil {
		return
	}
	w := g.watch(leaf)
	g.markMoved(w)
	if j := podOf(entry.Pod).job; j.tally != w.tally && !j.ended {
		j.tally.Wait(-j.waiting)
		j.tally = w.tally
		j.outcome.Queue = leaf.Path
		j.tally.Wait(j.waiting)
	}
}

// Application implements ledger.Listener.
func (*gauge) Application(ledger.ApplicationEntry) {}

// settle records how the queues stand at the end of an instant.
func (g *gauge) settle() {
	resizes := g.engine.Counts().Resizes
	if g.reshared || resizes != g.resizes {
		g.resizes = resizes
		for _, w := range g.all {
			if w.tally.Waits() {
				g.markMoved(w)
			}
		}
		g.reshared = false
		if g.charts {
			g.chartGuarantees()
		}
	}
	for _, w := range g.moved {
		w.moved = false
		if w.parent != nil {
			w.tally.Starve(g.engine.Starved(w.path))
		}
	}
	g.moved = g.moved[:0]
}

func (g *gauge) chartGuarantees() {
	for _, q := range g.engine.Tree().Queues[1:] {
		g.Guarantee(q.Path, q.Guarantee, q.Origin == queue.Managed)
	}
}
