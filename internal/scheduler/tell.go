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
