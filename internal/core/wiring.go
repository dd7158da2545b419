package core

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/binding"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/nominee"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/reclaim"
	"github.com/allot-scheduler/allot/internal/core/reserve"
)

// New returns an engine with no nodes and no pods. Give it all that the
// cluster has, in any order, before the first Step.
func New(config *queue.Config, constraints place.Constraints) *Engine {
	e := &Engine{constraints: constraints}
	l := ledger.New(config, constraints)
	e.ledger = l
	e.work = l.Work()
	e.placer = place.New(l, constraints, &e.timers, e.work)
	e.backlog = backlog.New(l, e.placer, &e.timers, backlogContext{e})
	e.reservations = reserve.New(l, e.placer, e.backlog, &e.timers, e.work)
	e.nominees = nominee.New(l, e.placer, e.backlog, &e.timers)
	e.binder = binding.New(l, e.backlog, e.reservations, &e.timers, &e.outbox)
	e.gangs = gang.New(l, e.placer, e.backlog, e.binder, &e.timers, &e.outbox, backlogContext{e}.Wear)
	e.evictor = evict.New(l, e.gangs, &e.timers, &e.outbox)
	e.applications = application.New(l, e.backlog, e.gangs, e.evictor, &e.timers, &e.outbox)
	e.preempter = preempt.New(l, e.placer, e.reservations, e.gangs, e.evictor, e.work)
	e.reclaimer = reclaim.New(reclaim.Parts{
		Ledger: l, Placer: e.placer, Backlog: e.backlog, Reservations: e.reservations, Binder: e.binder, Gangs: e.gangs,
		Evictor: e.evictor, Preempter: e.preempter, Timers: &e.timers, Outbox: &e.outbox, Work: e.work,
	})
	e.explainer = explain.New(l, e.placer, e.backlog, e.gangs, e.reclaimer)
	l.AddFollowers(rereader{e}, e.placer, e.binder, e.applications, e.gangs, e.evictor, e.reservations, e.reclaimer, e.preempter, e.nominees, e.backlog, e.explainer)
	return e
}

// backlogContext answers the backlog for the packages above it.
type backlogContext struct{ *Engine }

func (c backlogContext) TermsOf(p *ledger.Pod) (place.Terms, *reason.Reason) {
	terms, hindrance := c.gangs.TermsOf(p)
	return terms, cmp.Or(c.binder.BackingOff(p), hindrance)
}

func (c backlogContext) WithheldFrom(line *backlog.Line) place.Withheld {
	return c.reservations.WithheldFrom(line)
}

func (c backlogContext) Backfills(line *backlog.Line) bool { return c.reservations.Backfills(line) }

func (c backlogContext) Wear(app *ledger.Application) int { return c.preempter.Wear(app) }

func (c backlogContext) Ended(line *backlog.Line) { c.reclaimer.Forget(line) }

// rereader enters a pod's description again when the pod loses its room. What was
// let pass while it had room, such as a new label or a Problem, then counts.
type rereader struct{ *Engine }

func (r rereader) Follow(change *ledger.Change) {
	p := change.Pod
	if change.From.Node != nil && p.State() == ledger.Waiting && !p.Spec().StandIn {
		r.setPod(p.Spec())
	}
}
