package estimate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/virtual"
)

// guess says how long a pod runs in all, given that it has run for some time.
type guess func(estimate *ledger.Estimate, age time.Duration) time.Duration

func likelyRun(estimate *ledger.Estimate, age time.Duration) time.Duration {
	return estimate.Total(age)
}

// longRun is one that few like jobs have exceeded. A pod that is near the end of that may run as long again.
func longRun(estimate *ledger.Estimate, age time.Duration) time.Duration {
	return max(estimate.Wary, estimate.Total(age), 2*age)
}

// turn is what a play has found for one application.
type turn struct {
	wait    time.Duration
	unknown Unknown
}

// play is a copy of an engine, and the virtual.World around it.
type play struct {
	scene  *Scene
	engine *core.Engine
	guess  guess
	now    time.Time
	steps  int
	// stirred is when a pod last came or went.
	stirred time.Time

	pods   map[string]*pod // by UID
	ending order.Heap[*pod]
	made   int
	// declarations has the plain copy of each that needs one.
	declarations map[*ledger.Declaration]*ledger.Declaration

	awaited map[inspect.Name]bool
	turns   map[inspect.Name]turn
	// constrained has the applications with a waiting pod whose constraints the play does not follow.
	constrained map[inspect.Name]bool
	// supposing is set once pods are taken away whose ends cannot be told. It is the reason of all who start from then on.
	supposing Unknown
}

// play returns the turn of each of some applications.
func (s *Scene) play(ctx context.Context, constraints place.Constraints, guess guess, awaited []inspect.Name) map[inspect.Name]turn {
	if len(awaited) == 0 {
		return nil
	}
	p := &play{
		scene: s, guess: guess, now: s.time, stirred: s.time, pods: map[string]*pod{}, declarations: map[*ledger.Declaration]*ledger.Declaration{},
		awaited: map[inspect.Name]bool{}, turns: map[inspect.Name]turn{}, constrained: map[inspect.Name]bool{},
	}
	for _, name := range awaited {
		p.awaited[name] = true
	}
	p.load(constraints)
	// What a job is still waiting for shows when that is taken away.
	for _, supposing := range []Unknown{"", NoRunTimes, NeverFreed} {
		p.suppose(supposing)
		if !p.run(ctx) {
			p.giveUp(cmp.Or(supposing, TooFar))
		}
		if len(p.awaited) == 0 {
			return p.turns
		}
	}
	p.explainRest()
	return p.turns
}

// frozen gives the estimates of the scene, and learns nothing from a play.
type frozen map[inspect.Name]*ledger.Estimate

func (f frozen) Estimate(first *ledger.PodSpec, _ string) *ledger.Estimate { return f[nameOf(first)] }
func (frozen) Pod(ledger.PodEntry)                                         {}
func (frozen) Application(ledger.ApplicationEntry)                         {}
func (frozen) Recall([]ledger.History)                                     {}

func nameOf(spec *ledger.PodSpec) inspect.Name {
	return inspect.Name{Namespace: spec.Namespace, ID: spec.Submission.ID}
}

// load makes the engine, and gives the pods that run their ends.
func (p *play) load(constraints place.Constraints) {
	state := p.scene.state
	p.engine = core.New(state.Config, constraints)
	p.engine.Estimate(frozen(p.scene.estimates))
	var bound []*pod
	for _, event := range state.Events {
		switch event := event.(type) {
		case core.PodSet:
			if one := p.add(event.Pod); one.placed {
				bound = append(bound, one)
			}
		case core.GangSet:
			p.declare(event.Gang)
		default:
			p.apply(event)
		}
	}
	virtual.Step(admission{p}, p.now)
	for _, one := range bound {
		p.schedule(one)
	}
}

// run plays until no awaited application is left, or none will start. It reports false if it has reached a bound before that.
func (p *play) run(ctx context.Context) bool {
	quiet := virtual.LongestDelay(p.scene.state.Config) + time.Minute
	for len(p.awaited) > 0 {
		if p.steps == MaxSteps || ctx.Err() != nil || p.now.Sub(p.scene.time) > MaxAhead {
			return false
		}
		p.steps++
		wake, settled := virtual.Step(p, p.now)
		if !settled {
			continue
		}
		if len(p.ending) == 0 && !p.worthWaiting(wake, quiet) {
			break
		}
		p.Advance(wake)
	}
	return true
}

// worthWaiting reports whether a timer of the engine may start something, when no pod will end.
func (p *play) worthWaiting(wake time.Time, quiet time.Duration) bool {
	if wake.IsZero() || wake.Sub(p.scene.time) > MaxAhead {
		return false
	}
	return wake.Sub(p.stirred) <= quiet || p.engine.Inspect().AwaitsBudget() || p.engine.Inspect().AwaitsWindow()
}

// suppose has the pods end that a reason is about.
func (p *play) suppose(supposing Unknown) {
	p.supposing = supposing
	if supposing == "" {
		return
	}
	for _, uid := range slices.Sorted(maps.Keys(p.pods)) {
		if one := p.pods[uid]; one.placed {
			p.schedule(one)
		}
	}
}

// reach records that an application is given room now.
func (p *play) reach(name inspect.Name) {
	if !p.awaited[name] {
		return
	}
	delete(p.awaited, name)
	t := turn{wait: p.now.Sub(p.scene.time), unknown: p.supposing}
	// It has room already, so what keeps it waiting is what the play leaves out.
	if t.wait == 0 && t.unknown == "" && p.constrained[name] {
		t.unknown = Constrained
	}
	p.turns[name] = t
}

func (p *play) giveUp(why Unknown) {
	for name := range p.awaited {
		p.turns[name] = turn{unknown: why}
	}
	clear(p.awaited)
}

// explainRest gives a reason to the applications that wait in an empty cluster.
func (p *play) explainRest() {
	p.engine.Explain()
	for _, w := range p.engine.Inspect().Waiters() {
		if !p.awaited[w.Name] {
			continue
		}
		why := cmp.Or(hindranceOf(w.Reason), NeverFits)
		if w.Reason != nil && w.Reason.Kind == reason.OverBudget {
			why = OverBudget
		}
		p.turns[w.Name] = turn{unknown: why}
		delete(p.awaited, w.Name)
	}
	p.giveUp(Blocked) // They have failed.
}
