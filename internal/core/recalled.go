package core

import "github.com/allot-scheduler/allot/internal/core/queue"

// DecayRecalled gives the decayed usage of an earlier engine, whose shares were in use until a time.
type DecayRecalled struct {
	Decayed []queue.Decayed
	Until   int64
}

func (v DecayRecalled) apply(e *Engine) { e.ledger.Tree().Recall(v.Decayed, v.Until) }
