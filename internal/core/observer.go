package core

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Observer hears what the engine does, on the engine's goroutine. It sees no
// trial, and must neither change nor call anything.
type Observer interface {
	// Applied follows each event.
	Applied(now time.Time, event Event)
	// Moved follows each move in the ledger, but those of a reload. The pod's
	// record may already be some moves further.
	Moved(now time.Time, change *ledger.Change)
	// Decided comes before a decision is handed out.
	Decided(now time.Time, decision Decision)
	// Finished comes before an application leaves its queue and the ledger.
	Finished(now time.Time, app *ledger.Application)
}

// Observe sets the engine's one observer.
func (e *Engine) Observe(observer Observer) { e.observer = observer }
