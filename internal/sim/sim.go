// Package sim plays a trace on the scheduler's engine, in virtual time.
//
// It stands where Kubernetes does, and decides nothing: it makes a job's pods
// as the job's controller would, binds at once what the engine starts, ends pods
// when their time is up, and makes evicted ones again. The same trace, cluster
// and configuration always give the same result.
package sim

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// Limits on a run.
const (
	// MaxAlive is the most pods that may wait or run at once.
	MaxAlive = 5_000_000
	// MaxRestarts is how often one pod is made again before its job fails.
	MaxRestarts = 1000
	// MaxClock is the latest time.
	MaxClock = trace.MaxTime + 50*365*24*time.Hour
	// MaxProblems is how many jobs a Result names.
	MaxProblems = 100
)

const (
	// window is how many pods the engine starts before it hears what came of them.
	// While a driver waits it is one, so that the tasks are there for the next decision.
	window = 128
	// patience is how long the engine's own timers are followed once nothing
	// else can happen, beyond the longest delay of a preemption.
	patience = 24 * time.Hour
	never    = time.Duration(1<<63 - 1)
)

// epoch is the engine's time at a trace's 0. Any would do but the zero time and 1970.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Options say how to play a trace.
type Options struct {
	// Config is nil for a leaf for each queue that the trace names.
	Config *queue.Config
	// Charts asks for the queues' courses over time.
	Charts bool
	// Ended, if set, is called for each job as it ends. Its error ends the run.
	Ended func(*measure.Outcome) error
	// Progress, if set, is called now and then with the number of pods that are done with.
	Progress func(pods int)
	// Audit has the engine's books checked at every instant, which is slow.
	Audit bool
}

// Result is what came of a run.
type Result struct {
	// Span is from the first submission to the last thing that happened.
	Span time.Duration
	// Queues begins with root, which stands for the cluster.
	Queues []measure.QueueFigures
	// Problems are the first jobs that failed or are stuck.
	Problems []measure.Outcome
	Notes    []string
}

type player struct {
	Options
	engine *core.Engine
	gauge  *gauge
	routes *routes
	shapes *shapes
	result Result
	err    error // the first, which ends the run

	now, origin    time.Duration
	wake           time.Duration // that the engine asked for
	quiet          time.Duration // how long to wait for the engine's timers alone
	jobs           order.Bag[*job]
	agenda         agenda
	serial         uint64
	alive, done    int // pods
	waitingDrivers int
	explainer      explainer
}

// Play runs a trace to its end, on its cluster.
func Play(ctx context.Context, t *trace.Trace, options Options) (*Result, error) {
	if err := t.Cluster.Check(); err != nil {
		return nil, err
	}
	routes, err := newRoutes(t, options.Config)
	if err != nil {
		return nil, err
	}
	p := &player{Options: options, routes: routes, wake: never, quiet: patience + longestDelay(routes.config.Root)}
	p.explainer.pools = len(routes.config.Pools) > 0
	p.engine = core.New(routes.config, selectors{})
	_, capacity := t.Cluster.Size()
	p.gauge = newGauge(p.engine, measure.New(capacity, options.Charts), options.Charts)
	p.shapes = newShapes(t.Cluster, p.gauge.Meter)
	for spec := range nodeSpecs(t.Cluster) {
		p.engine.Apply(epoch, core.NodeSet{Node: spec})
	}
	if routes.config.Resolver != queue.OwnName {
		p.note("Groups are not looked up: a user with none in the trace is in one group, named like the user.")
	}
	p.run(ctx, t.All())
	if p.err != nil {
		return nil, p.err
	}
	p.result.Span, p.result.Queues = p.gauge.Now, p.gauge.Figures()
	return &p.result, nil
}

// run is the whole simulation: at each instant pods end, jobs come, and the engine decides.
func (p *player) run(ctx context.Context, jobs iter.Seq2[*trace.Job, error]) {
	pull, stop := iter.Pull2(jobs)
	defer stop()
	coming, err, more := pull()
	p.fail(err)
	if more && err == nil {
		p.origin = coming.Submit
		p.now = coming.Submit
	}
	for p.err == nil && (more || len(p.jobs) > 0) {
		next := p.agenda.next()
		if more {
			next = min(next, coming.Submit)
		}
		if next == never && p.wake-p.origin-p.gauge.Now > p.quiet {
			p.breakDeadlock()
		} else {
			p.now = min(next, p.wake)
			if p.now > MaxClock {
				p.fail(fmt.Errorf("the run is still going after the limit of %.0f years", MaxClock.Hours()/24/365))
				return
			}
		}
		for p.err == nil && p.agenda.next() <= p.now {
			if one := p.agenda.pop(); one != nil {
				p.due(one)
			}
		}
		for p.err == nil && more && coming.Submit <= p.now {
			p.submit(coming)
			coming, err, more = pull()
			p.fail(err)
		}
		p.decide(ctx)
		p.gauge.settle()
		if p.Audit {
			p.fail(p.engine.Audit())
		}
	}
}

// decide steps the engine until it has nothing more to say at this instant.
func (p *player) decide(ctx context.Context) {
	for p.fail(ctx.Err()); p.err == nil; p.fail(ctx.Err()) {
		if p.Progress != nil {
			p.Progress(p.done)
		}
		most := window
		if p.waitingDrivers > 0 {
			most = 1
		}
		decisions, wake := p.engine.Step(p.clock(), most)
		for _, decision := range decisions {
			p.carryOut(decision)
		}
		p.wake = wake.Sub(epoch)
		if wake.IsZero() {
			p.wake = never
		}
		if len(decisions) == 0 && p.wake > p.now && !p.explain() {
			return
		}
	}
}

func (p *player) carryOut(decision core.Decision) {
	switch d := decision.(type) {
	case *core.Start:
		for _, member := range d.Members {
			p.start(member)
		}
	case *core.Evict:
		if !d.Observed {
			p.evict(d)
		}
	case core.Fail:
		if j := podOf(d.Pod).job; !j.ended {
			p.touch()
			p.end(j, measure.Failed, d.Why.String())
		}
	case core.Lookup:
		p.apply(core.GroupsFound{Lookup: d, Groups: []string{d.User}})
	}
}

func (p *player) clock() time.Time { return epoch.Add(p.now) }

func (p *player) apply(event core.Event) { p.engine.Apply(p.clock(), event) }

// touch says that something happens now. Time in which only the engine's timers
// run out, at the end, is not measured.
func (p *player) touch() { p.gauge.Now = p.now - p.origin }

func (p *player) note(text string) {
	if !slices.Contains(p.result.Notes, text) {
		p.result.Notes = append(p.result.Notes, text)
	}
}

func (p *player) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func longestDelay(spec *queue.Spec) time.Duration {
	longest := min(spec.Settings.PreemptionDelay, trace.MaxTime)
	if spec.Template != nil {
		longest = max(longest, min(spec.Template.Settings.PreemptionDelay, trace.MaxTime))
	}
	for _, child := range spec.Children {
		longest = max(longest, longestDelay(child))
	}
	return longest
}
