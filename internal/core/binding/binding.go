// Package binding asks for pods to be bound, and follows up the binds that fail:
// the pod backs off, and a node that refuses many is tried last.
package binding

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/reserve"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// A node that has refused this many binds in a row is tried last, until it
// takes one or has refused none for a while.
const (
	refusalsInARow = 3
	suspicion      = time.Minute
)

// Binder keeps what is known of failed binds.
type Binder struct {
	ledger       *ledger.Ledger
	backlog      *backlog.Backlog
	reservations *reserve.Reservations
	timers       *timer.Queue
	outbox       *decision.Outbox

	inFlight map[uint64]*ledger.Pod // by attempt
	setbacks map[*ledger.Pod]*setback
	suspects map[*node.Node]suspect
}

// setback is what is remembered of a pod whose last bind has failed.
type setback struct {
	failures int
	why      *reason.Reason
	retry    *timer.Timer // the pod is passed over until this has run
}

// suspect is a node whose last binds have failed.
type suspect struct {
	refusals int
	pardon   *timer.Timer
}

// New returns a binder.
func New(l *ledger.Ledger, b *backlog.Backlog, reservations *reserve.Reservations, timers *timer.Queue, outbox *decision.Outbox) *Binder {
	return &Binder{
		ledger: l, backlog: b, reservations: reservations, timers: timers, outbox: outbox,
		inFlight: map[uint64]*ledger.Pod{}, setbacks: map[*ledger.Pod]*setback{}, suspects: map[*node.Node]suspect{},
	}
}

// Bind asks for the real pods of a plan to be bound. If they start a gang, its minimum is given. It is zero for a pod that starts alone.
func (b *Binder) Bind(plan place.Plan, gangMinimum int) {
	members := make([]decision.Member, 0, len(plan))
	for _, placement := range plan {
		p := placement.Pod
		if p.Spec().StandIn {
			continue
		}
		b.inFlight[b.ledger.Attempt(p, gangMinimum)] = p
		member := b.Describe(p)
		member.Trial = placement.Trial
		members = append(members, member)
	}
	if len(members) > 0 {
		b.outbox.Add(&decision.Start{Members: members})
	}
	if plan.Estimated() {
		b.outbox.Halt() // No quota is spent again before the caller has said what the plan takes.
	}
}

// Describe returns a placed pod that has a queue, as its last bind would ask for it.
func (b *Binder) Describe(p *ledger.Pod) decision.Member {
	return decision.Member{
		Pod: p.Spec(), Node: p.Node().Name, Devices: p.Devices(), Attempt: p.Attempt(), Owner: p.App().Owner(), Began: p.Began(),
		Lender: string(b.reservations.LenderOf(p)), Unevictable: p.Unevictable(), InGang: !p.StartedAlone(), GangMinimum: p.GangMinimum(),
	}
}

// Awaiting returns the pod whose bind an outcome answers, or nil if the outcome is late or repeated.
func (b *Binder) Awaiting(uid string, attempt uint64) *ledger.Pod {
	if p := b.inFlight[attempt]; p != nil && p.Spec().UID == uid {
		return p
	}
	return nil
}

// Succeeded records that a pod is bound.
func (b *Binder) Succeeded(p *ledger.Pod) {
	b.pardon(p.Node())
	b.ledger.Confirm(p)
}

// Failed gives a pod's room back, and has it back off. Then it may be tried again, and retry is called.
func (b *Binder) Failed(p *ledger.Pod, failure string, retry func(*ledger.Pod)) {
	b.accuse(p.Node())
	s := &setback{failures: 1, why: &reason.Reason{Kind: reason.BindFailed, Detail: failure}}
	if last := b.setbacks[p]; last != nil {
		s.failures += last.failures
	}
	s.retry = b.timers.After(timer.Backoff(s.failures), func() {
		b.backlog.File(p)
		retry(p)
	})
	b.setbacks[p] = s
	b.ledger.Refuse(p)
}

// BackingOff returns why a pod is passed over after a failed bind, or nil if it is not.
func (b *Binder) BackingOff(p *ledger.Pod) *reason.Reason {
	if s := b.setbacks[p]; s != nil && s.retry.Pending() {
		return s.why
	}
	return nil
}

// Follow implements ledger.Follower. It forgets a bind that is over, and the setback of a pod that is bound or has gone.
func (b *Binder) Follow(change *ledger.Change) {
	p := change.Pod
	if change.From.State == ledger.Binding && p.State() != ledger.Binding {
		delete(b.inFlight, p.Attempt())
	}
	if s := b.setbacks[p]; s != nil && (p.State() == ledger.Gone || p.State() >= ledger.Running) {
		s.retry.Stop()
		delete(b.setbacks, p)
	}
}

func (b *Binder) accuse(n *node.Node) {
	s := b.suspects[n]
	s.refusals++
	s.pardon.Stop()
	s.pardon = b.timers.After(suspicion, func() { b.pardon(n) })
	b.suspects[n] = s
	b.ledger.Nodes().PutLast(n, s.refusals >= refusalsInARow)
}

func (b *Binder) pardon(n *node.Node) {
	if s, known := b.suspects[n]; known {
		s.pardon.Stop()
		delete(b.suspects, n)
		b.ledger.Nodes().PutLast(n, false)
	}
}
