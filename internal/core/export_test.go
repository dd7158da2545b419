package core

import (
	"math/rand/v2"
	"testing"
)

// PendingPriorities lists the priority of each pod that waits in a leaf, in order.
func (e *Engine) PendingPriorities(path string) []int32 {
	return histogram(e.ledger.Tree().Lookup(path).Priorities)
}

// PlayModel plays the model's random history for a seed, and returns a line for each decision.
func PlayModel(t *testing.T, seed uint64) string {
	const steps = 400
	m := newModel(rand.New(rand.NewPCG(seed, 0)).IntN, map[string]int{}, t.Fatalf)
	for range steps {
		m.step(false)
	}
	return m.transcript.String()
}
