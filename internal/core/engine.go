// Package core is the scheduler as a deterministic machine. Events and the time
// go in; decisions and the next time to wake come out. It has no goroutine,
// lock, clock or I/O, so the same engine runs a cluster and a test.
//
// The engine is the loop over the packages below it. The ledger holds the
// records and the totals, the backlog says which waiting pod is next, its seat
// in the queue tree admits it, and the placer finds its node.
package core

import (
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// stepWork ends a step. A plain decision is one unit.
const stepWork = 4096

// Engine is the scheduler. It is not safe for concurrent use.
type Engine struct {
	constraints place.Constraints
	ledger      *ledger.Ledger
	placer      *place.Placer
	backlog     *backlog.Backlog
	preempter   *preempt.Preempter
	observer    Observer
	admission
	reserving  reserving
	preempting preempting
	overQuota  overQuota
	handovers  handovers

	// What is to be seen to before the next decision.
	claimsDue, quotasDue bool
	staleGangs           []*ledger.Gang
	resources            int // names that were known when the gangs were last measured

	now       time.Time
	timers    order.Timers
	work      int // done in this step
	window    int // binds that this step may still ask for
	attempts  attempts
	suspects  map[*node.Node]suspect
	decisions []Decision
}

// New returns an engine with no nodes and no pods. Give it all that the
// cluster has, in any order, before the first Step.
func New(config *queue.Config, constraints place.Constraints) *Engine {
	e := &Engine{
		constraints: constraints, ledger: ledger.New(config, constraints), admission: newAdmission(), preempting: newPreempting(),
		handovers: handovers{byPod: map[*ledger.Pod][]*handover{}}, suspects: map[*node.Node]suspect{},
	}
	e.fileAll()
	return e
}

func (e *Engine) fileAll() {
	e.placer = place.New(e.ledger, e.constraints)
	e.backlog = backlog.New(e.ledger, e.placer)
	e.preempter = preempt.New(e.ledger, e.placer, &e.preempting.facts)
}

// Apply takes in events, in order.
func (e *Engine) Apply(now time.Time, events ...Event) {
	e.advance(now)
	for _, event := range events {
		event.apply(e)
		e.followChanges()
		if e.observer != nil {
			e.observer.Applied(e.now, event)
		}
	}
}

// Step starts gangs in scheduling order until their members fill the window,
// nothing more can start, or it has done a bounded amount of work.
//
// The decisions are the caller's to keep. Step should be called again at the
// time that it returns, if that is not zero, and after any event.
func (e *Engine) Step(now time.Time, window int) ([]Decision, time.Time) {
	e.advance(now)
	e.admitApplications()
	e.preempter.Outdate()
	e.window = window
	for e.work = 0; e.window > 0; e.work += 1 + e.placer.TakeWork() {
		if e.work >= stepWork {
			e.settle()
			return e.takeDecisions(), now
		}
		if e.settle(); e.followUp() {
			continue
		}
		line := e.backlog.Next()
		if e.reserve(line) {
			continue
		}
		if line == nil {
			break
		}
		gang, verdict := line.Request(), line.Admit()
		var plan []place.Placement
		if verdict.Pools != 0 {
			plan = e.placer.Place(gang, &verdict)
		}
		if plan != nil {
			e.start(line, plan)
		} else if !e.preempt(line) {
			e.park(line, verdict)
		}
	}
	e.settle()
	return e.takeDecisions(), e.timers.Next()
}

// followUp sees to one kind of work that is under way, and reports whether there was any.
func (e *Engine) followUp() bool {
	switch {
	case len(e.handovers.due) > 0:
		e.reviewHandovers()
	case len(e.staleGangs) > 0:
		e.reviewGangs()
	case e.claimsDue:
		e.reviewClaims()
	case e.quotasDue:
		e.checkQuotas()
	default:
		return false
	}
	return true
}

// Wait is a pod's new reason.
type Wait struct {
	Pod    *ledger.PodSpec
	Reason *reason.Reason
}

// Explain returns the blocked pods whose reason has changed since they were
// last told. It looks at every line, so call it now and then, not on each step.
func (e *Engine) Explain() []Wait {
	var waits []Wait
	tell := func(p *ledger.Pod) {
		if !p.Spec.StandIn {
			waits = append(waits, Wait{p.Spec, p.Told})
		}
	}
	e.backlog.Explain(tell)
	e.explainHandovers(tell)
	return waits
}

// Unbound yields the pods that the cluster is not known to have bound.
func (e *Engine) Unbound() iter.Seq[*ledger.PodSpec] {
	return func(yield func(*ledger.PodSpec) bool) {
		for _, p := range e.ledger.Pods {
			if p.State <= ledger.Binding && !p.Spec.StandIn && !yield(p.Spec) {
				return
			}
		}
	}
}

// Audit recomputes every total from the pods' records, and returns each difference.
func (e *Engine) Audit() error { return e.ledger.Audit() }

// AuditSlice goes on with an audit for about some pods' worth of work, and reports whether a round of it has ended.
func (e *Engine) AuditSlice(auditor *ledger.Auditor, work int) ([]error, bool) {
	return auditor.Audit(e.ledger, work)
}

func (e *Engine) advance(now time.Time) {
	if !now.After(e.now) {
		return
	}
	e.now, e.ledger.Now = now, now.UnixMicro()
	e.ledger.Tree.SetTime(now)
	e.timers.Run(now)
	e.followChanges()
}

// settle brings the capacities and the order up to date with all that has changed.
func (e *Engine) settle() {
	e.ledger.Resolve()
	e.followChanges()
	if known := e.ledger.Names.Len(); known != e.resources {
		e.resources = known
		for _, g := range e.ledger.Gangs {
			e.unsettleGang(g)
		}
	}
	for _, class := range e.constraints.TakeWoken() {
		e.backlog.WakeClass(class)
	}
	resized := e.ledger.Tree.Resize(e.ledger.Nodes.Pools)
	if e.backlog.Settle(e.now, resized); resized {
		e.claimsChanged(capacities)
		e.watchQuotas()
	}
}

// followChanges passes on the moves in the ledger since its last call.
func (e *Engine) followChanges() {
	e.ledger.TakeChanges(func(change *ledger.Change) {
		p, from := change.Pod, &change.From
		if p.Part != nil {
			e.followMember(change)
		}
		if from.Node != nil && (from.Node != p.Node || from.End != p.End || from.Size != p.Size) {
			e.reserving.changes++
		}
		if len(e.handovers.all) > 0 {
			e.followHandover(change)
		}
		if e.backlog.AnyDeferred() {
			e.followClaims(change)
		}
		if p.Spec.Node != "" && (from.Node == nil || from.Size != p.Size || from.Seat != p.Seat) {
			e.watchQuotas()
		}
		e.preempter.Follow(change)
		if e.backlog.Follow(change); e.observer != nil {
			e.observer.Moved(e.now, change)
		}
	})
}

func (e *Engine) takeDecisions() []Decision {
	if len(e.decisions) == 0 {
		return nil
	}
	decisions := slices.Clone(e.decisions)
	if e.observer != nil {
		for _, decision := range decisions {
			e.observer.Decided(e.now, decision)
		}
	}
	clear(e.decisions)
	e.decisions = e.decisions[:0]
	return decisions
}
