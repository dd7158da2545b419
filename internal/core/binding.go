package core

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

const (
	firstBackoff   = time.Second
	longestBackoff = 30 * time.Second
	// recheck is when a line that the constraints have refused is tried again
	// unasked, since volumes and devices change in ways that no event shows.
	recheck = 5 * time.Minute
)

func backoff(failures int) time.Duration {
	return min(firstBackoff<<min(failures-1, 10), longestBackoff)
}

// start keeps a plan.
func (e *Engine) start(line *backlog.Line, plan []place.Placement) {
	start := &Start{}
	start.Members = start.lone[:0]
	for _, placement := range plan {
		p := placement.Pod
		e.attempts++
		p.Attempt, p.Told, e.binding[e.attempts] = e.attempts, nil, p
		start.Members = append(start.Members, Member{Pod: p.Spec, Node: p.Node.Name, Attempt: p.Attempt, Trial: placement.Trial})
	}
	e.decisions = append(e.decisions, start)
	e.timers.Cancel(line.Retry)
	line.Errors = 0
	e.backlog.Wake(line)
}

// park sets aside a line whose head could not start.
func (e *Engine) park(line *backlog.Line, verdict queue.Verdict) {
	e.backlog.Park(line, verdict)
	wait := recheck
	switch stop := line.Memory.Stop; {
	case stop != nil && stop.Kind == reason.ConstraintError:
		line.Errors++
		wait = backoff(line.Errors)
		e.timers.Cancel(line.Retry)
	case !line.Memory.Constrained() || line.Retry.Pending():
		return
	}
	waiting := e.backlog // A reload replaces it, and all its lines.
	line.Retry = e.timers.At(e.now.Add(wait), func() {
		if waiting == e.backlog {
			waiting.Wake(line)
		}
	})
}

// concludeBind acts on the outcome of the pod's current attempt, and on no other.
func (e *Engine) concludeBind(outcome Outcome) {
	p := e.binding[outcome.Attempt]
	if p == nil || p.Spec.UID != outcome.UID {
		return
	}
	if delete(e.binding, outcome.Attempt); p.State != ledger.Binding || p.Attempt != outcome.Attempt {
		return
	}
	if outcome.Failure == "" {
		e.ledger.Confirm(p)
		e.bound(p)
		return
	}
	setback := &ledger.Setback{Failures: 1, Node: p.Node.Name, Reason: &reason.Reason{Kind: reason.BindFailed, Detail: outcome.Failure}}
	if p.Setback != nil {
		setback.Failures += p.Setback.Failures
	}
	setback.Retry = e.timers.At(e.now.Add(backoff(setback.Failures)), func() { e.backlog.File(p) })
	p.Setback = setback
	e.ledger.Unbind(p)
	e.setPod(p.Spec) // What was let pass while it had room, such as a Problem, counts again.
}

// bound follows up a pod that is known to run.
func (e *Engine) bound(p *ledger.Pod) {
	e.clearSetback(p)
	if p.App != nil && p.App.Life.Expired && p.State == ledger.Running {
		e.evict(p, p.App.Hindrance)
	}
}

func (e *Engine) clearSetback(p *ledger.Pod) {
	if p.Setback != nil {
		e.timers.Cancel(p.Setback.Retry)
		p.Setback = nil
	}
}

func (e *Engine) evict(p *ledger.Pod, why *reason.Reason) {
	e.ledger.Dismiss(p)
	e.decisions = append(e.decisions, &Evict{Victims: []Victim{{Pod: p.Spec, Queue: p.Seat.Leaf.Path}}, Why: why})
}
