package core

import (
	"errors"
	"time"

	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Observer hears what goes into the engine and what comes out, on the engine's goroutine. It may inspect the engine.
type Observer interface {
	// Applied follows each event.
	Applied(now time.Time, event Event)
	// Decided comes before a decision is handed out.
	Decided(now time.Time, d decision.Decision)
}

// Observe adds an observer.
func (e *Engine) Observe(observer Observer) { e.observers = append(e.observers, observer) }

// Listen adds a listener to the ledger's stream. The engine must not have been told of any pod yet.
func (e *Engine) Listen(listener ledger.Listener) { e.ledger.Listen(listener) }

// Estimate has the engine plan by an estimator, which hears the ledger's stream. The engine must not have been told of any pod yet.
func (e *Engine) Estimate(estimator Estimator) {
	e.ledger.Listen(estimator)
	e.applications.SetEstimator(estimator)
}

// Estimator learns how long jobs run.
type Estimator interface {
	ledger.Listener
	application.Estimator
}

// Inspect gives copies of the engine's state.
func (e *Engine) Inspect() inspect.Inspector {
	return inspect.New(e.ledger, e.placer, e.backlog, e.reservations, e.gangs, e.reclaimer, e.explainer, e.nominees)
}

// Explain returns the blocked pods whose reason has changed since they were last told. It must
// follow a Step, and looks at every line, so call it now and then. It changes no decision.
func (e *Engine) Explain() []explain.Wait { return e.explainer.Explain() }

// ExplainSome is Explain in slices of bounded work, each after a Step. It reports whether this was the last.
func (e *Engine) ExplainSome() ([]explain.Wait, bool) { return e.explainer.ExplainSome() }

// Demands returns what autoscalers should see of members that do not exist yet, as of the last Explain.
func (e *Engine) Demands() []explain.Demand { return e.explainer.Demands() }

// Audit recomputes every total from the pods' records, and returns each difference.
func (e *Engine) Audit() error { return errors.Join(e.ledger.Audit(), e.gangs.Audit()) }

// AuditSlice goes on with an audit for about some pods' worth of work, and reports whether a round of it has ended.
func (e *Engine) AuditSlice(auditor *ledger.Auditor, work int) ([]error, bool) {
	return auditor.Audit(e.ledger, work)
}
