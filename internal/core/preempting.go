package core

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

const (
	// claimsWait gathers the changes that may help the lines which could not preempt.
	claimsWait = time.Second
	// A line whose search has cost more than costlySearch waits longer after each failure.
	costlySearch = 1024
	// refusalMemory is how long a pod whose eviction was refused is left alone.
	refusalMemory = time.Minute
)

// capacities stands where a queue does, for what waits for any queue's capacities to change.
var capacities = new(queue.Queue)

// preempting is the engine's part in preemption, up to a plan.
type preempting struct {
	facts preempt.Facts
	// changed has the queues that lines are deferred on and that have changed, with nil for any change.
	changed []*queue.Queue
	listed  map[*queue.Queue]bool
	review  *order.Timer
	// observed has the pods that would have been evicted, and have been reported.
	observed map[*ledger.Pod]bool
}

func newPreempting() preempting {
	return preempting{
		facts:    preempt.Facts{Budgets: preempt.Budgets{}, LostAt: map[string]int64{}, Refused: map[*ledger.Pod]*preempt.Refusal{}},
		observed: map[*ledger.Pod]bool{},
		listed:   map[*queue.Queue]bool{},
	}
}

// claiming is what a line remembers of its tries to preempt.
type claiming struct {
	timer     *order.Timer
	notBefore time.Time
	failures  int
	hopeless  bool
	observed  *ledger.Pod // the head whose plan has been reported
}

// preempt has others make way for the head of a line that could not start, and reports whether they do.
func (e *Engine) preempt(line *backlog.Line) bool {
	gang := line.Request()
	due, may := e.preempter.Due(gang)
	if !may || gang.Failed.Stop != nil {
		e.backlog.Defer(line, capacities) // Its queue may yet get a guarantee.
		return false
	}
	c, ok := line.Claim.(*claiming)
	if !ok {
		c = &claiming{}
		line.Claim = c
	}
	if c.hopeless && line.Deferred() {
		return false
	}
	if due.Before(c.notBefore) {
		due = c.notBefore
	}
	if due.After(e.now) {
		e.backlog.Resume(line)
		e.claimAt(line, due)
		return false
	}
	awaited := e.preempter.Awaits(gang)
	if c.hopeless = awaited == nil; !c.hopeless {
		e.backlog.Defer(line, awaited)
		return false
	}
	plan := e.preempter.Plan(gang)
	cost := e.preempter.TakeWork() + e.placer.TakeWork()
	e.work += cost
	switch {
	case plan == nil && cost > costlySearch:
		c.failures++
		c.notBefore = e.now.Add(backoff(c.failures))
	case plan == nil:
	case e.ledger.Tree.Config.Preemption.ObserveOnly:
		if c.observed != gang.Head && len(plan.Victims) > 0 {
			c.observed = gang.Head
			e.dismiss(plan.Victims, &Evict{Why: preempted(gang.Seat, plan), For: gang.Head.Spec})
		}
	default:
		if until, waits := e.preempter.Pace(plan); waits && !gang.Ask.Daemon {
			c.hopeless, c.notBefore = false, until
			e.claimAt(line, until)
			return false
		}
		e.handOver(gang, plan)
		e.advanceLine(line)
		return true
	}
	e.backlog.Defer(line, nil)
	return false
}

func preempted(seat *queue.Seat, plan *preempt.Plan) *reason.Reason {
	return &reason.Reason{Kind: reason.Preempted, Queue: seat.Leaf.Path, Detail: plan.Cause}
}

// claimAt has a line tried again no later than a time.
func (e *Engine) claimAt(line *backlog.Line, at time.Time) {
	if c := line.Claim.(*claiming); !c.timer.Pending() || at.Before(c.timer.At()) {
		e.timers.Cancel(c.timer)
		c.timer = e.wakeAt(line, at)
	}
}

// dismiss completes a decision with its victims and hands it out. Holds are only released.
func (e *Engine) dismiss(victims []preempt.Victim, evict *Evict) {
	evict.Observed = e.ledger.Tree.Config.Preemption.ObserveOnly
	for _, v := range victims {
		p := v.Pod
		if evict.Observed && evict.For == nil && e.preempting.observed[p] {
			continue
		}
		if evict.Observed && evict.For == nil && !p.Spec.StandIn {
			e.preempting.observed[p] = true
		}
		if !p.Spec.StandIn {
			evict.Victims = append(evict.Victims, Victim{Pod: p.Spec, Queue: queueOf(p), Force: v.Force})
		}
		switch {
		case evict.Observed:
		case p.Spec.StandIn:
			p.Part.Role.Forfeit()
			e.removePod(p)
		default:
			e.ledger.Dismiss(p)
		}
	}
	if len(evict.Victims) > 0 {
		e.decisions = append(e.decisions, evict)
	}
}

// followClaims takes note of a move that may help a line which could not preempt.
func (e *Engine) followClaims(change *ledger.Change) {
	p, from := change.Pod, &change.From
	if from.Node == nil && p.Node == nil {
		return
	}
	if e.claimsChanged(nil); from.Node != nil && from.Seat != nil && (p.Node == nil || !from.SameUsage(&p.Standing)) {
		for q := from.Seat.Leaf; q != nil; q = q.Parent {
			e.claimsChanged(q)
		}
	}
}

// claimsChanged has the lines that are deferred on a queue looked at in a moment.
func (e *Engine) claimsChanged(q *queue.Queue) {
	s := &e.preempting
	if !e.backlog.AnyDeferred() || q != capacities && !e.backlog.Awaited(q) || s.listed[q] {
		return
	}
	s.listed[q], s.changed = true, append(s.changed, q)
	if !s.review.Pending() {
		s.review = e.timers.At(e.now.Add(claimsWait), func() { e.claimsDue = true })
	}
}

// reviewClaims wakes the deferred lines that now have a claim. The backlog must be settled.
func (e *Engine) reviewClaims() {
	s := &e.preempting
	look := func(line *backlog.Line) {
		e.work++
		if _, may := e.preempter.Due(line.Request()); !may {
			return
		}
		if awaited := e.preempter.Awaits(line.Request()); awaited == nil {
			e.backlog.Resume(line)
			e.backlog.Wake(line)
		} else if c, ok := line.Claim.(*claiming); !ok || c.hopeless || s.listed[capacities] {
			line.Claim = &claiming{}
			e.backlog.Defer(line, awaited)
		}
	}
	changed := s.changed
	if s.listed[capacities] {
		changed = append(slices.Collect(e.ledger.Tree.All()), nil, capacities)
	}
	for _, q := range changed {
		e.backlog.EachDeferred(q, look)
	}
	clear(s.listed)
	s.changed, e.claimsDue = nil, false
}

// spared puts back a victim that stays.
func (e *Engine) spared(v Spared) {
	p := e.ledger.Pod(v.UID)
	if p == nil || p.State != ledger.Leaving || p.Spec.Deleted != 0 {
		return
	}
	e.ledger.Confirm(p)
	e.bound(p)
	if v.Refusal == "" {
		return
	}
	// A budget is broken once. If the pod is still here after that, something else keeps it.
	refused := e.preempting.facts.Refused
	refusal := &preempt.Refusal{Budget: v.Budget && refused[p] == nil}
	refused[p] = refusal
	e.timers.At(e.now.Add(refusalMemory), func() {
		if refused[p] == refusal {
			delete(refused, p)
			e.claimsChanged(nil)
		}
	})
}
