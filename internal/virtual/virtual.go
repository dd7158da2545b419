// Package virtual runs an engine in virtual time: the clock stands still while
// the engine decides, and then jumps to the next thing that happens. The
// simulator, forecasts and the preview of a change run on it.
package virtual

import (
	"context"
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
)

// World is an engine, and what stands in for its cluster.
type World interface {
	// Step calls the engine's Step, with a window of the world's choice.
	Step(now time.Time) (decisions []decision.Decision, wake time.Time)

	// Each of these carries out a decision, and has told the engine what came
	// of it by the next step.
	Start(*decision.Start)
	Evict(*decision.Evict)
	Fail(decision.Fail)
	Lookup(decision.Lookup)

	// Advance is called when the engine has no more to do at an instant. Wake is
	// when it wants its next step, or zero. Advance picks the next instant, does
	// what is due by then and returns it, or returns false to end the run.
	Advance(wake time.Time) (now time.Time, more bool)
}

// Workloads is what a World must be too, if it declares gangs that need no pod.
type Workloads interface {
	Resume(decision.Resume)
	Suspend(decision.Suspend)
}

// Run plays a world from an instant on, until the world or the context ends it.
// The only error is the context's.
func Run(ctx context.Context, world World, now time.Time) error {
	for more := true; more; {
		wake, err := Settle(ctx, world, now)
		if err != nil {
			return err
		}
		now, more = world.Advance(wake)
	}
	return nil
}

// Settle steps the engine until it has no more to do at an instant. It returns
// when the engine wants its next step, or zero. The only error is the context's.
func Settle(ctx context.Context, world World, now time.Time) (wake time.Time, err error) {
	for ctx.Err() == nil {
		if wake, settled := Step(world, now); settled {
			return wake, nil
		}
	}
	return time.Time{}, ctx.Err()
}

// Step steps the engine once, and has the world carry out its decisions. Unless
// the engine has settled, another step must follow at the same instant.
func Step(world World, now time.Time) (wake time.Time, settled bool) {
	decisions, wake := world.Step(now)
	for _, d := range decisions {
		carryOut(world, d)
	}
	return wake, len(decisions) == 0 && (wake.IsZero() || wake.After(now))
}

func carryOut(world World, d decision.Decision) {
	switch d := d.(type) {
	case *decision.Start:
		world.Start(d)
	case *decision.Evict:
		world.Evict(d)
	case decision.Fail:
		world.Fail(d)
	case decision.Lookup:
		world.Lookup(d)
	case decision.Resume:
		world.(Workloads).Resume(d)
	case decision.Suspend:
		world.(Workloads).Suspend(d)
	case decision.Warn:
		// A warning is for a pod's owner, and changes no outcome.
	case decision.MarkFormed:
		// The mark is read after a restart, and a run has none.
	}
}
