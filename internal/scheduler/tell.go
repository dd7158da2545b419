package scheduler

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// tellSome hands the next few reasons to the writers, and has the loop come back for the rest.
func (l *loop) tellSome(now time.Time) {
	if len(l.untold) == 0 {
		return
	}
	count := min(len(l.untold), toldPerTurn)
	waits := make([]explain.Wait, 0, count)
	for _, wait := range l.untold[:count] {
		if pod, known := l.engine.Inspect().Pod(wait.Pod.UID); !known || pod.State < ledger.Binding {
			waits = append(waits, wait)
		}
	}
	l.shown.recorder.Told(now, waits)
	for _, wait := range waits {
		if wait.Gang != nil {
			l.tellManaged(wait)
			continue
		}
		l.marker.Mark(wait)
		l.tellWorkload(wait.Pod, wait.Reason)
	}
	l.untold = l.untold[count:]
	if len(l.untold) == 0 {
		l.untold = nil // It lets go of the whole list.
		return
	}
	l.inbox.ring()
}

// explain has the waiting pods told their reasons, and autoscalers the demand, a moment after any change.
func (l *loop) explain(now time.Time, changed bool) {
	switch {
	case l.explainAt.IsZero() && changed:
		l.explainAt = now.Add(max(explainDelay, l.explainPause))
	case !l.explainAt.IsZero() && !l.explainAt.After(now):
		began := time.Now()
		waits, done := l.engine.ExplainSome()
		l.untold = append(l.untold, waits...)
		if done {
			l.demander.Want(l.engine.Demands())
		}
		l.explaining.took += time.Since(began)
		l.explaining.outdated = l.explaining.outdated || l.explaining.begun && changed
		l.explaining.begun = true
		if done {
			l.endExplaining(now)
		}
	}
}

// endExplaining follows the last slice of a pass. If anything has changed meanwhile, another is to follow.
func (l *loop) endExplaining(now time.Time) {
	l.explainPause = explainShare * l.explaining.took
	l.explainAt = time.Time{}
	if l.explaining.outdated {
		l.explainAt = now.Add(max(explainDelay, l.explainPause))
	}
	l.explaining = explaining{}
}

// explaining is a pass of reasons that is under way.
type explaining struct {
	begun, outdated bool
	took            time.Duration
}
