package view

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/usage"
)

// How much is remembered.
const (
	keptEvictions = 1000
	keptFinished  = 10_000
	keptStates    = 32 // of each application
	finishedAge   = 3 * 24 * time.Hour
)

// Recorder observes the engine, and listens to its ledger. Its methods are called on the engine's goroutine.
type Recorder struct {
	engine inspect.Inspector

	courses  map[uint64]*course // by the application's serial
	byName   map[[2]string]*course
	finished ring[*Application]
	gated    map[string]*ledger.PodSpec // by UID
	removing removal

	nodes   map[string]*node.Spec
	queues  map[string]*queue.Spec
	vacated []*queue.Identity // since the last turn
	// The reservations as of the last turn, and their version.
	reservations []inspect.Reservation
	reserved     uint64
	evictions    ring[*Eviction]
	evicted      map[string]*Eviction // by UID, until the pod has gone
	counts       counts
	meter        *usage.Meter
	forecasts    *estimate.Record
	// In this turn, how many pods were given a node, and how many preemptions were decided.
	started, preemptions int

	config atomic.Pointer[Config]
	// Events gather in fresh, and are published once in each turn.
	fresh []Event

	mu      sync.Mutex // guards what follows
	events  ring[Event]
	timings Timings
}

// NewRecorder returns a recorder that has heard nothing.
func NewRecorder() *Recorder {
	r := &Recorder{
		queues: map[string]*queue.Spec{}, gated: map[string]*ledger.PodSpec{}, counts: newCounts(),
		finished: ring[*Application]{most: keptFinished}, evictions: ring[*Eviction]{most: keptEvictions}, events: ring[Event]{most: config.DefaultReporting.Kept},
	}
	r.config.Store(&Config{Reporting: config.DefaultReporting})
	return r
}

// Listen has the recorder follow an engine that has been told nothing yet.
// If it has followed another engine, only the history and the counts are kept.
func (r *Recorder) Listen(now time.Time, engine *core.Engine) {
	r.engine = engine.Inspect()
	r.courses = map[uint64]*course{}
	r.byName = map[[2]string]*course{}
	clear(r.gated)
	r.nodes = map[string]*node.Spec{}
	r.evicted = map[string]*Eviction{}
	r.vacated = nil
	r.reservations = nil
	r.reserved = 0
	r.counts.releaseAll()
	engine.Observe(r)
	engine.Listen(r)
	r.meter = usage.NewMeter(r.counts.labelOf)
	engine.Listen(r.meter)
	r.forecasts = estimate.NewRecord()
	engine.Listen(r.forecasts)
	r.configured(now)
}

// Told hears the reasons that Engine.Explain has returned.
func (r *Recorder) Told(now time.Time, waits []explain.Wait) {
	for _, wait := range waits {
		c := r.courseOf(wait.Pod.UID)
		if c == nil {
			continue
		}
		if wait.Gang == nil {
			r.record(now, Event{Kind: PodTold, course: c, UID: wait.Pod.UID, Amounts: wait.Pod.Request, Why: wait.Reason})
		}
		if wait.Reason.Resource == reason.Applications && c.barred == nil {
			c.barred = wait.Reason
			r.record(now, Event{Kind: ApplicationBarred, course: c, Why: wait.Reason})
		}
	}
}

// courseOf returns that of a pod's application, or nil.
func (r *Recorder) courseOf(uid string) *course {
	p, known := r.engine.Pod(uid)
	if !known {
		return nil
	}
	return r.byName[[2]string{p.Spec.Namespace, p.Application}]
}

// Decided implements core.Observer.
func (r *Recorder) Decided(now time.Time, d decision.Decision) {
	if start, ok := d.(*decision.Start); ok {
		r.started += len(start.Members)
	}
	if evict, ok := d.(*decision.Evict); ok {
		r.evicting(now, evict)
		if evict.For != nil {
			r.preemptions++
		}
	}
}

// Applied implements core.Observer.
func (r *Recorder) Applied(now time.Time, event core.Event) {
	switch event := event.(type) {
	case core.NodeSet:
		r.nodeSet(now, event.Node)
	case core.NodeGone:
		if r.nodes[event.Name] != nil {
			delete(r.nodes, event.Name)
			r.counts.Decommissioned++
			r.record(now, Event{Kind: NodeRemoved, Node: event.Name})
		}
	case core.Configured:
		r.meter.SetZone(now, event.Config.Accounting.Zone())
		r.configured(now)
	case core.Outcome:
		if event.Failure != "" {
			r.counts.BindsFailed++
		}
	case core.Spared:
		if eviction := r.evicted[event.UID]; eviction != nil {
			eviction.Spared = true
			delete(r.evicted, event.UID)
		}
	}
}

func (r *Recorder) nodeSet(now time.Time, spec *node.Spec) {
	old := r.nodes[spec.Name]
	r.nodes[spec.Name] = spec
	if old == nil {
		r.record(now, Event{Kind: NodeAdded, Node: spec.Name, Amounts: spec.Capacity})
		return
	}
	if !slices.Equal(old.Capacity, spec.Capacity) {
		r.record(now, Event{Kind: NodeResized, Node: spec.Name, Amounts: spec.Capacity})
	}
	if old.Cordoned != spec.Cordoned {
		r.record(now, Event{Kind: NodeCordonChanged, Node: spec.Name})
	}
}
