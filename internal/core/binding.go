package core

import (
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

const (
	firstBackoff   = time.Second
	longestBackoff = 30 * time.Second
	// recheck is when a line that the constraints have refused is tried again
	// unasked, since volumes and devices change in ways that no event shows.
	recheck = 5 * time.Minute
	// A node that has refused this many binds in a row is tried last, until it
	// takes one or has refused none for a while.
	refusalsInARow = 3
	nodeSuspicion  = time.Minute
)

func backoff(failures int) time.Duration {
	return min(firstBackoff<<min(failures-1, 10), longestBackoff)
}

// start keeps the plan for the head of a line.
func (e *Engine) start(line *backlog.Line, plan []place.Placement) {
	gang := line.Request()
	if e.redeem(gang); gang.Roster != nil {
		e.begin(gang.Roster.Gang, plan)
	}
	e.bind(plan)
	e.advanceLine(line)
}

// advanceLine has a line's next gang tried afresh.
func (e *Engine) advanceLine(line *backlog.Line) {
	e.timers.Cancel(line.Retry)
	if c, ok := line.Claim.(*claiming); ok {
		e.timers.Cancel(c.timer)
		*c = claiming{}
	}
	line.Errors = 0
	e.backlog.Resume(line)
	e.backlog.Wake(line)
}

// bind asks for the real pods of a plan to be bound.
func (e *Engine) bind(plan []place.Placement) {
	start := &Start{}
	if start.Members = start.lone[:0]; len(plan) > 1 {
		start.Members = make([]Member, 0, len(plan))
	}
	for _, placement := range plan {
		p := placement.Pod
		if p.Told = nil; p.Spec.StandIn {
			continue
		}
		p.Attempt, p.LentBy = e.attempts.begin(p), ""
		if placement.Lent {
			p.LentBy = e.placer.Reservation.Head.Spec.UID
		}
		start.Members = append(start.Members, Member{Pod: p.Spec, Node: p.Node.Name, Attempt: p.Attempt, Trial: placement.Trial})
	}
	if len(start.Members) > 0 {
		e.window -= len(start.Members)
		e.decisions = append(e.decisions, start)
	}
}

// park sets aside a line whose head could not start.
func (e *Engine) park(line *backlog.Line, verdict queue.Verdict) {
	e.backlog.Park(line, verdict)
	wait := recheck
	failed := line.Request().Failed
	switch stop := failed.Stop; {
	case stop != nil && stop.Kind == reason.ConstraintError:
		line.Errors++
		wait = backoff(line.Errors)
		e.timers.Cancel(line.Retry)
	case !failed.Constrained() || line.Retry.Pending():
		return
	}
	line.Retry = e.wakeAt(line, e.now.Add(wait))
}

func (e *Engine) wakeAt(line *backlog.Line, at time.Time) *order.Timer {
	waiting := e.backlog // A reload replaces it, and all its lines.
	return e.timers.At(at, func() {
		if waiting == e.backlog {
			waiting.Wake(line)
		}
	})
}

// concludeBind acts on the outcome of the pod's current attempt, and on no other.
func (e *Engine) concludeBind(outcome Outcome) {
	p := e.attempts.end(outcome)
	if p == nil || p.State != ledger.Binding || p.Attempt != outcome.Attempt {
		return
	}
	if e.judgeNode(p.Node, outcome.Failure != ""); outcome.Failure == "" {
		e.ledger.Confirm(p)
		e.bound(p)
		return
	}
	setback := &ledger.Setback{Failures: 1, Node: p.Node.Name, Reason: &reason.Reason{Kind: reason.BindFailed, Detail: outcome.Failure}}
	if p.Setback != nil {
		setback.Failures += p.Setback.Failures
	}
	setback.Retry = e.timers.At(e.now.Add(backoff(setback.Failures)), func() {
		if e.backlog.File(p); p.Part != nil {
			lifeOf(p.Part.Gang).reopened = true
			e.unsettleGang(p.Part.Gang)
		}
	})
	if p.Setback = setback; p.Part != nil {
		e.leftBehind(p)
	}
	e.ledger.Unbind(p)
	e.setPod(p.Spec) // What was let pass while it had room, such as a Problem, counts again.
}

// suspect is a node whose last binds have failed.
type suspect struct {
	refusals int
	pardon   *order.Timer
}

func (e *Engine) judgeNode(n *node.Node, refused bool) {
	if !refused && len(e.suspects) == 0 {
		return
	}
	pardon := func() {
		delete(e.suspects, n)
		e.ledger.Nodes.PutLast(n, false)
	}
	s, known := e.suspects[n]
	if e.timers.Cancel(s.pardon); refused {
		e.suspects[n] = suspect{s.refusals + 1, e.timers.At(e.now.Add(nodeSuspicion), pardon)}
		e.ledger.Nodes.PutLast(n, s.refusals+1 >= refusalsInARow)
	} else if known {
		pardon()
	}
}

// bound follows up a pod that is known to run.
func (e *Engine) bound(p *ledger.Pod) {
	e.clearSetback(p)
	if p.App != nil && p.App.Life.Expired && p.State == ledger.Running {
		e.evict(p.App.Hindrance, p)
	}
}

func (e *Engine) clearSetback(p *ledger.Pod) {
	if p.Setback != nil {
		e.timers.Cancel(p.Setback.Retry)
		p.Setback = nil
	}
}

// evict has running pods go, however long their disruption budgets put that off.
func (e *Engine) evict(why *reason.Reason, pods ...*ledger.Pod) {
	var victims []preempt.Victim
	for _, p := range pods {
		victims = append(victims, preempt.Victim{Pod: p})
	}
	e.dismiss(victims, &Evict{Why: why})
}

func queueOf(p *ledger.Pod) string {
	if p.Seat == nil {
		return ""
	}
	return p.Seat.Leaf.Path
}
