package core

import (
	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// DecayRecalled gives the decayed usage of an earlier engine, whose shares were in use until a time.
type DecayRecalled struct {
	Decayed []queue.Decayed
	Until   int64
}

func (v DecayRecalled) apply(e *Engine) { e.ledger.Tree().Recall(v.Decayed, v.Until) }

// RunsRecalled gives the run times that an earlier engine's estimator has learnt.
type RunsRecalled struct{ Histories []ledger.History }

func (v RunsRecalled) apply(e *Engine) { e.applications.RecallRuns(v.Histories) }

// SpendingRecalled replaces what has been spent of budgets up to now, in the present periods of some kinds.
type SpendingRecalled struct {
	Spending map[calendar.Period]budget.Spending
}

func (v SpendingRecalled) apply(e *Engine) { e.ledger.Tree().RecallSpending(v.Spending) }
