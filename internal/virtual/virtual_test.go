package virtual

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// step is what a scripted engine answers. Its wake is in Unix seconds, or 0 for none.
type step struct {
	decisions []decision.Decision
	wake      int64
}

// script is a world that notes what is asked of it, and follows the engine's timers.
type script struct {
	steps []step
	calls []string
}

func (s *script) Step(now time.Time) ([]decision.Decision, time.Time) {
	s.calls = append(s.calls, fmt.Sprint("step@", now.Unix()))
	next := s.steps[0]
	s.steps = s.steps[1:]
	if next.wake == 0 {
		return next.decisions, time.Time{}
	}
	return next.decisions, time.Unix(next.wake, 0)
}

func (s *script) Start(*decision.Start)  { s.calls = append(s.calls, "start") }
func (s *script) Evict(*decision.Evict)  { s.calls = append(s.calls, "evict") }
func (s *script) Fail(decision.Fail)     { s.calls = append(s.calls, "fail") }
func (s *script) Lookup(decision.Lookup) { s.calls = append(s.calls, "lookup") }

func (s *script) Advance(wake time.Time) (time.Time, bool) {
	s.calls = append(s.calls, "advance")
	return wake, !wake.IsZero()
}

func TestTheClockStandsStillUntilTheEngineHasSettled(t *testing.T) {
	world := &script{steps: []step{
		{decisions: []decision.Decision{decision.Lookup{}, &decision.Start{}}, wake: 30},
		{wake: 1}, // It has used up a step's work, and wants another at once.
		{wake: 30},
		{decisions: []decision.Decision{&decision.Evict{}, decision.Warn{}, decision.Fail{}}},
		{},
	}}
	err := Run(t.Context(), world, time.Unix(1, 0))
	const want = "step@1 lookup start step@1 step@1 advance step@30 evict fail step@30 advance"
	if got := strings.Join(world.calls, " "); err != nil || got != want {
		t.Errorf("%s, %v\nwant %s", got, err, want)
	}
}

func TestARunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	world := &script{}
	if err := Run(ctx, world, time.Unix(1, 0)); !errors.Is(err, context.Canceled) || len(world.calls) > 0 {
		t.Errorf("%v after %v", err, world.calls)
	}
}

func TestLongestDelay(t *testing.T) {
	leaf := &queue.Spec{}
	config := &queue.Config{Root: &queue.Spec{Children: []*queue.Spec{leaf}}}
	expect := func(what string, want time.Duration) {
		t.Helper()
		if got := LongestDelay(config); got != want {
			t.Errorf("%s: %v, want %v", what, got, want)
		}
	}
	expect("with no setting", queue.DefaultPreemptionDelay)
	leaf.Settings.PreemptionDelay = time.Minute
	expect("of a leaf", time.Minute)
	leaf.Settings.QuotaDelay = time.Hour
	expect("with quota preemption off", time.Minute)
	config.Preemption.Quota = true
	expect("with quota preemption on", time.Hour)
	leaf.Settings.MinRuntime = 2 * time.Hour
	expect("with a minimum run time", 2*time.Hour)
}
