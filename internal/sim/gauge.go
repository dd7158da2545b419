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
	moved  []*watched // since the last instant
	// reshared is set when a queue is new to the charts. Resizes are the engine's, as of the last instant.
	reshared bool
	resizes  uint64
}

type watched struct {
	queue *queue.Identity
	tally *measure.Tally
	moved bool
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

func (g *gauge) watch(q *queue.Identity) *watched {
	w := g.queues[q.Path]
	if w == nil {
		w = &watched{tally: g.tally(q.Path)}
		g.queues[q.Path] = w
	}
	w.queue = q
	if !w.moved {
		w.moved = true
		g.moved = append(g.moved, w)
		if q.Parent != nil {
			g.watch(q.Parent)
		}
	}
	return w
}

// Pod implements ledger.Listener.
func (g *gauge) Pod(entry ledger.PodEntry) {
	leaf := cmp.Or(entry.After.Queue, entry.Before.Queue)
	if leaf == nil {
		return
	}
	tally := g.watch(leaf).tally
	if j := podOf(entry.Pod).job; j.tally != tally && !j.ended {
		j.tally.Wait(-j.waiting)
		j.tally = tally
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
		for _, w := range g.queues {
			if w.tally.Waits() {
				g.watch(w.queue)
			}
		}
		g.reshared = false
		if g.charts {
			g.chartGuarantees()
		}
	}
	for _, w := range g.moved {
		w.moved = false
		if w.queue.Parent != nil {
			w.tally.Starve(g.engine.Starved(w.queue.Path))
		}
	}
	g.moved = g.moved[:0]
}

func (g *gauge) chartGuarantees() {
	for _, q := range g.engine.Tree().Queues[1:] {
		g.Guarantee(q.Path, q.Guarantee, q.Origin == queue.Managed)
	}
}
