// Package core is the scheduler as a deterministic machine. Events and the time
// go in; decisions and the next time to wake come out. It has no goroutine,
// lock, clock or I/O, so the same engine runs a cluster and a test.
//
// The engine only wires the packages below it together, and calls them in order.
// Step is that order.
package core

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/binding"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/nominee"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/reclaim"
	"github.com/allot-scheduler/allot/internal/core/reserve"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// stepWork ends a step. A plain decision is one unit.
const stepWork = 2048

// Engine is the scheduler. It is not safe for concurrent use.
type Engine struct {
	constraints place.Constraints
	timers      timer.Queue
	work        *work.Meter
	outbox      decision.Outbox
	observers   []Observer

	ledger       *ledger.Ledger
	placer       *place.Placer
	backlog      *backlog.Backlog
	reservations *reserve.Reservations
	nominees     *nominee.Nominees
	binder       *binding.Binder
	gangs        *gang.Gangs
	evictor      *evict.Evictor
	applications *application.Applications
	preempter    *preempt.Preempter
	reclaimer    *reclaim.Reclaimer
	explainer    *explain.Explainer
}

// Apply takes in events, in order.
func (e *Engine) Apply(now time.Time, events ...Event) {
	e.advance(now)
	for _, event := range events {
		event.apply(e)
		e.ledger.Publish()
		for _, observer := range e.observers {
			observer.Applied(e.timers.Now(), event)
		}
	}
}

// Step starts gangs in scheduling order until their members fill the window,
// nothing more can start, or it has done a bounded amount of work.
//
// The decisions are the caller's to keep. Step should be called again at the
// time that it returns, if that is not zero, and after any event.
func (e *Engine) Step(now time.Time, window int) ([]decision.Decision, time.Time) {
	e.advance(now)
	e.applications.Admit()
	e.preempter.Outdate()
	e.placer.Learn()
	e.outbox.Open(window)
	e.work.Reset()
	e.settle()
	for !e.outbox.Full() {
		if e.work.Done() >= stepWork {
			return e.takeDecisions(), now
		}
		more := e.followUp() || e.schedule()
		e.work.Add(1)
		e.settle()
		if !more {
			break
		}
	}
	if e.outbox.Halted() {
		return e.takeDecisions(), now
	}
	return e.takeDecisions(), e.wake()
}

// wake returns when time alone may next change anything, or the zero time.
func (e *Engine) wake() time.Time {
	timers := e.timers.Next()
	budgets := e.ledger.Tree().NextBudgetChange()
	if timers.IsZero() || !budgets.IsZero() && budgets.Before(timers) {
		return budgets
	}
	return timers
}

// followUp sees to one kind of work that is under way, and reports whether there was any.
func (e *Engine) followUp() bool {
	switch {
	case e.reclaimer.WindowsDue():
		e.reclaimer.ReviewWindows()
	case e.reclaimer.HandoversDue():
		e.reclaimer.ReviewHandovers()
	case e.gangs.Due():
		e.gangs.Review(e.evictor.Disband)
	case e.reclaimer.DeferralsDue():
		e.reclaimer.ReviewDeferrals()
	case e.reclaimer.QuotasDue():
		e.reclaimer.CheckQuotas()
	case e.reservations.RestorationDue():
		e.reservations.Restore(e.reclaimer.TakeBack)
	default:
		return false
	}
	return true
}

// schedule takes the next line in order, and starts its first gang, preempts for it,
// or parks it. It reports whether there was anything to do.
func (e *Engine) schedule() bool {
	line := e.backlog.Next()
	if e.review(line) {
		return true
	}
	if line == nil {
		return false
	}
	request := line.Request()
	withheld := e.backlog.WithheldFrom(line)
	verdict := withheld.Admit(request, nil)
	var plan place.Plan
	var failure *place.Failure
	if verdict.Pools != 0 {
		plan = e.reclaimer.Rehouse(request, verdict.Pools)
	}
	if verdict.Pools != 0 && plan == nil {
		plan, failure = e.nominees.Place(request, withheld.Limits(verdict), line.Failure())
	}
	if plan != nil {
		e.start(request, plan, &withheld)
	} else if !e.reclaimer.Preempt(line, failure) {
		e.backlog.Park(line, &withheld, verdict, failure)
		return true
	}
	e.reclaimer.Forget(line)
	e.backlog.Advance(line)
	return true
}

// review sees to the reservations before a line is tried, and reports whether any has changed. With no
// line to try it sees to several, since the search for the next line costs more than the look at one.
func (e *Engine) review(next *backlog.Line) bool {
	if !e.reservations.Review(next, e.reclaimer.TakeBack) {
		return false
	}
	for left := len(e.reservations.All()); next == nil && left > 1; left-- {
		e.settle()
		if !e.reservations.Review(nil, e.reclaimer.TakeBack) {
			break
		}
	}
	return true
}

// start keeps a plan.
func (e *Engine) start(request *place.Request, plan place.Plan, withheld *place.Withheld) {
	e.reservations.Lend(plan, withheld)
	e.reservations.Redeem(request)
	g := e.gangs.Of(request)
	switch {
	case g != nil:
		e.gangs.Start(g, plan)
	case request.Ask.Urgent:
		g = e.gangs.MemberOf(request.First).Gang()
	}
	e.binder.Bind(plan, g.DeclaredMinimum())
}

// advance sets the time, and runs the timers that are due.
func (e *Engine) advance(now time.Time) {
	if now.After(e.timers.Now()) {
		e.ledger.SetTime(now)
		e.timers.Advance(now)
		e.ledger.Publish()
	}
}

// settle brings the capacities and the order up to date with all that has changed.
func (e *Engine) settle() {
	e.ledger.Resolve()
	e.ledger.Publish()
	e.gangs.Remeasure()
	for _, class := range e.constraints.TakeWoken() {
		e.backlog.WakeClass(class)
	}
	resized := e.ledger.Tree().Resize(e.ledger.Nodes().Pools)
	e.backlog.Settle(resized)
	e.reclaimer.WatchReservations()
	if resized {
		e.gangs.ReconsiderWornOut()
		e.preempter.Outdate()
		e.reclaimer.Resized()
	}
}

func (e *Engine) takeDecisions() []decision.Decision {
	decisions := e.outbox.Take()
	for _, observer := range e.observers {
		for _, d := range decisions {
			observer.Decided(e.timers.Now(), d)
		}
	}
	return decisions
}
