package sim

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/measure"
)

// gauge observes the engine, for what only the engine knows: which queue a job
// is in, and how each queue stands to its guarantee.
type gauge struct {
	*measure.Meter
	engine *core.Engine
	charts bool
	queues map[string]*watched
	moved  []*watched // since the last instant
	last   *watched   // saves a look-up
	// reshared is set when a queue has come or gone, which may change the guarantees of others.
	reshared bool
}

type watched struct {
	queue *queue.Queue
	tally *measure.Tally
	moved bool
}

func newGauge(engine *core.Engine, meter *measure.Meter, charts bool) *gauge {
	g := &gauge{Meter: meter, engine: engine, charts: charts, queues: map[string]*watched{}}
	engine.Observe(g)
	return g
}

func (g *gauge) tally(path string) *measure.Tally {
	g.reshared = g.reshared || g.charts && g.queues[path] == nil && len(g.queues) < measure.MaxCharted
	return g.Tally(path)
}

func (g *gauge) watch(q *queue.Queue) *watched {
	w := g.queues[q.Path]
	if w == nil {
		w = &watched{tally: g.tally(q.Path)}
		g.queues[q.Path] = w
	}
	if w.queue != q {
		w.queue = q
		g.reshared = g.reshared || hasTemplate(q)
	}
	if !w.moved {
		w.moved = true
		g.moved = append(g.moved, w)
		if q.Parent != nil {
			g.watch(q.Parent)
		}
	}
	return w
}

func hasTemplate(q *queue.Queue) bool {
	return q.Origin == queue.Dynamic && q.Parent.Spec.Template != nil
}

func (g *gauge) Moved(_ time.Time, change *ledger.Change) {
	seat := change.Pod.Seat
	if seat == nil {
		seat = change.From.Seat
		if seat == nil {
			return
		}
	}
	if g.last == nil || g.last.queue != seat.Leaf {
		g.last = g.watch(seat.Leaf)
	}
	if j := podOf(change.Pod.Spec).job; j.tally != g.last.tally && !j.ended {
		j.tally.Wait(-j.waiting)
		j.tally = g.last.tally
		j.outcome.Queue = seat.Leaf.Path
		j.tally.Wait(j.waiting)
	}
}

func (g *gauge) Finished(_ time.Time, app *ledger.Application) {
	g.reshared = g.reshared || app.Seat != nil && hasTemplate(app.Seat.Leaf)
}

func (*gauge) Applied(time.Time, core.Event)    {}
func (*gauge) Decided(time.Time, core.Decision) {}

// settle records how the queues stand at the end of an instant.
func (g *gauge) settle() {
	if g.reshared {
		for _, w := range g.queues {
			g.watch(w.queue)
		}
		g.reshared = false
		if g.charts {
			g.chartGuarantees(g.engine.Queues())
		}
	}
	for _, w := range g.moved {
		w.moved = false
		if w.queue.Parent != nil {
			w.tally.Starve(starved(w.queue))
		}
	}
	g.moved = g.moved[:0]
	g.last = nil
}

func (g *gauge) chartGuarantees(view *core.QueueView) {
	if view.Path != g.Root.Path {
		g.Guarantee(view.Path, view.Guarantee, view.Origin == queue.Managed)
	}
	for _, child := range view.Children {
		g.chartGuarantees(child)
	}
}

// starved reports whether, in some pool, pods wait for resources that the queue
// is guaranteed, and it has reached its guarantee in none of those.
func starved(q *queue.Queue) bool {
	for pool := range q.InPool {
		used := q.Usage.In(queue.Used, pool)
		pending := q.Usage.In(queue.Pending, pool)
		wants := false
		reached := false
		for i, guaranteed := range q.InPool[pool].Guarantee {
			if id := resource.ID(i); guaranteed > 0 && pending.At(id) > 0 {
				wants = true
				reached = reached || used.At(id) >= guaranteed
			}
		}
		if wants && !reached {
			return true
		}
	}
	return false
}
