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
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
	"github.com/allot-scheduler/allot/internal/virtual"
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
	// patience is added to the longest delay of a preemption. Once no pod will end and
	// no job will come, the run follows the engine's timers for that long, and then gives up.
	patience = 24 * time.Hour
	never    = time.Duration(1<<63 - 1)
)

// epoch is the engine's time at a trace's 0. Any would do but the zero time and 1970.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Options say how to play a trace.
type Options struct {
	// Config may be nil. Then each queue that the trace names becomes a leaf.
	Config *queue.Config
	// Charts asks for the queues' courses over time.
	Charts bool
	// Ended, if set, is called for each job as it ends. Its error ends the run.
	Ended func(*measure.Outcome) error
	// Placed, if set, is called for each run of a pod as that ends. Its error ends the run.
	Placed func(*Placement) error
	// Progress, if set, is called now and then with the number of pods that are done with.
	Progress func(pods int)
	// Estimates has each job told at its submission when it should start.
	Estimates bool
	// Audit has the engine's books checked at every instant, which is slow.
	Audit bool
}

// Placement is where and when a pod ran.
type Placement struct {
	Job        string
	Pod        int // counted from 0 within its job; one that is made again is a new one
	Node       string
	Devices    node.Assignment // named by their index on the node
	Start, End time.Duration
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
	// Accuracy is nil unless estimates were asked for.
	Accuracy *measure.Accuracy
}

// player is the virtual.World of a trace.
type player struct {
	Options
	engine *core.Engine
	gauge  *gauge
	routes *routes
	shapes *shapes
	seer   *seer // nil unless estimates are asked for
	result Result
	err    error // the first, which ends the run

	pull   func() (*trace.Job, error, bool)
	coming *trace.Job // the trace's next job, or nil at its end

	now, origin    time.Duration
	quiet          time.Duration // how long to wait for the engine's timers alone
	jobs           order.Bag[*job]
	agenda         agenda
	serial         uint64
	alive, done    int // pods
	waitingDrivers int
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
	p := &player{Options: options, routes: routes, quiet: patience + min(virtual.LongestDelay(routes.config), trace.MaxTime)}
	p.engine = core.New(routes.config, selectors{})
	p.engine.Estimate(estimate.New())
	if options.Estimates {
		p.seer = newSeer(ctx, p.engine)
	}
	_, capacity := t.Cluster.Size()
	p.gauge = newGauge(p.engine, measure.New(capacity, options.Charts), options.Charts)
	p.shapes = newShapes(t.Cluster, p.gauge.Meter)
	for spec := range nodeSpecs(t.Cluster) {
		p.engine.Apply(epoch, core.NodeSet{Node: spec})
	}
	if routes.config.Resolver != queue.OwnName {
		p.note("Groups are not looked up: a user with none in the trace is in one group, named like the user.")
	}
	if len(routes.config.Windows) > 0 {
		p.note("For windows, the trace's time 0 is midnight UTC on Saturday, 2000-01-01.")
	}
	p.run(ctx, t.All())
	if p.err != nil {
		return nil, p.err
	}
	p.result.Span = p.gauge.Now
	p.result.Queues = p.gauge.Figures()
	if p.seer != nil {
		p.result.Accuracy = p.seer.score.Accuracy()
	}
	return &p.result, nil
}

// run is the whole simulation: at each instant pods end, jobs come, and the engine decides.
func (p *player) run(ctx context.Context, jobs iter.Seq2[*trace.Job, error]) {
	pull, stop := iter.Pull2(jobs)
	defer stop()
	p.pull = pull
	p.readJob()
	if p.coming == nil {
		return
	}
	p.origin = p.coming.Submit
	p.now = p.origin
	p.takeInDue()
	p.fail(virtual.Run(ctx, p, p.clock()))
}

// readJob reads the trace's next job.
func (p *player) readJob() {
	job, err, _ := p.pull()
	p.coming = job
	if err != nil {
		p.coming = nil
		p.fail(err)
	}
}

// takeInDue sees to the pods that are due by now, and submits the jobs that are.
func (p *player) takeInDue() {
	for p.err == nil && p.agenda.next() <= p.now {
		if one := p.agenda.pop(); one != nil {
			p.due(one)
		}
	}
	for p.err == nil && p.coming != nil && p.coming.Submit <= p.now {
		p.submit(p.coming)
		p.readJob()
	}
}

// Advance implements virtual.World. The next instant is when a pod is due, a job comes or the engine wakes.
func (p *player) Advance(wake time.Time) (time.Time, bool) {
	p.gauge.settle()
	p.seer.foretell(p.clock())
	if p.Audit {
		p.fail(p.engine.Audit())
	}
	if p.err != nil || p.coming == nil && len(p.jobs) == 0 {
		return time.Time{}, false
	}
	timer := never
	if !wake.IsZero() {
		timer = wake.Sub(epoch)
	}
	next := p.agenda.next()
	if p.coming != nil {
		next = min(next, p.coming.Submit)
	}
	if next == never && p.givesUp(timer) {
		p.breakDeadlock()
	} else {
		p.now = min(next, timer)
	}
	if p.now > MaxClock {
		p.fail(fmt.Errorf("the run is still going after the limit of %.0f years", MaxClock.Hours()/24/365))
	}
	p.takeInDue()
	return p.clock(), p.err == nil
}

// givesUp reports that a timer of the engine is too far off to wait for, when nothing else will happen.
func (p *player) givesUp(timer time.Duration) bool {
	const longestPeriod = 92 * 24 * time.Hour
	idle := timer - p.origin - p.gauge.Now
	if idle <= p.quiet {
		return false
	}
	engine := p.engine.Inspect()
	return idle > p.quiet+longestPeriod || !engine.AwaitsBudget() && !engine.AwaitsWindow()
}

// Step implements virtual.World.
func (p *player) Step(now time.Time) ([]decision.Decision, time.Time) {
	if p.err != nil {
		return nil, time.Time{}
	}
	if p.Progress != nil {
		p.Progress(p.done)
	}
	if p.waitingDrivers > 0 {
		return p.engine.Step(now, 1)
	}
	return p.engine.Step(now, window)
}

// Start implements virtual.World.
func (p *player) Start(start *decision.Start) {
	for _, member := range start.Members {
		p.start(member)
	}
}

// Evict implements virtual.World.
func (p *player) Evict(evict *decision.Evict) {
	if !evict.Observed {
		p.evict(evict)
	}
}

// Fail implements virtual.World. The pod's whole job fails.
func (p *player) Fail(fail decision.Fail) {
	if j := podOf(fail.Pod).job; !j.ended {
		p.touch()
		p.end(j, measure.Failed, fail.Why.String())
	}
}

// Lookup implements virtual.World. A user is in one group, named like the user.
func (p *player) Lookup(lookup decision.Lookup) {
	p.apply(core.GroupsFound{Lookup: lookup, Groups: []string{lookup.User}})
}

func (p *player) clock() time.Time { return epoch.Add(p.now) }

func (p *player) apply(event core.Event) { p.engine.Apply(p.clock(), event) }

// touch extends the measured span to now. The engine's timers do not call it, so
// the time that they take after the last pod is not measured.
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
