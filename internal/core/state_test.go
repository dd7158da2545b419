package core

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place/placetest"
)

// standings says where each real pod counts.
func standings(e *Engine) map[string][3]string {
	all := map[string][3]string{}
	for _, p := range e.Inspect().Pods().All() {
		switch {
		case p.Spec.StandIn:
		case p.State < ledger.Binding:
			all[p.Spec.UID] = [3]string{p.Application, p.Queue}
		default:
			all[p.Spec.UID] = [3]string{p.Application, p.Queue, p.Node}
		}
	}
	return all
}

func TestACopyStandsWhereTheEngineDoesAndLeavesItAlone(t *testing.T) {
	started := 0
	for seed := range uint64(40) {
		// Two models play the same history, and one is copied at every step.
		copied := newModel(rand.New(rand.NewPCG(seed, 0)).IntN, map[string]int{}, t.Fatalf)
		plain := newModel(rand.New(rand.NewPCG(seed, 0)).IntN, map[string]int{}, t.Fatalf)
		for range 150 {
			copied.step(false)
			plain.step(false)
			state := copied.engine.Export()
			fork := state.Engine(placetest.New())
			fork.Step(state.Time, 0)
			if has, want := standings(fork), standings(copied.engine); !maps.Equal(has, want) {
				t.Fatalf("with seed %d the copy has\n%v\nand the engine\n%v", seed, has, want)
			}
			for _, p := range fork.Inspect().Pods().All() {
				if p.State == ledger.Running {
					fork.Apply(state.Time, PodGone{UID: p.Spec.UID})
				}
			}
			decisions, _ := fork.Step(state.Time, 100)
			started += len(decisions)
			if err := fork.Audit(); err != nil {
				t.Fatal(err)
			}
		}
		if copied.transcript.String() != plain.transcript.String() {
			t.Fatalf("with seed %d, copies have changed the engine's decisions", seed)
		}
	}
	if started == 0 {
		t.Error("no copy went on")
	}
}
