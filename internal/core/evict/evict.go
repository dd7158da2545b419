// Package evict is the one way out for a running pod.
//
// Others decide that room must be freed: preemption, a lowered max, an overrun, a
// half-started gang, an expired application. All of them end in Evictor.Evict, which
// only reports under observeonly. Those who choose among victims do so through a Selection,
// which has the one rule of what goes with a pod, and the one gate of what protects it.
package evict

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// refusalMemory is how long a pod whose eviction was refused is left alone.
const refusalMemory = time.Minute

// Evictor evicts, and keeps what the cluster has said about evictions.
type Evictor struct {
	ledger *ledger.Ledger
	gangs  *gang.Gangs
	timers *timer.Queue
	outbox *decision.Outbox

	budgets  budgets
	refusals map[*ledger.Pod]*refusal
	// observed has the pods that would have been evicted for no gang, and have been reported.
	observed map[*ledger.Pod]bool
}

// refusal is why the cluster would not evict a pod, a short while ago.
type refusal struct {
	byBudget bool // which may be broken, as a last resort
}

// New returns an evictor.
func New(l *ledger.Ledger, gangs *gang.Gangs, timers *timer.Queue, outbox *decision.Outbox) *Evictor {
	return &Evictor{
		ledger: l, gangs: gangs, timers: timers, outbox: outbox,
		budgets: budgets{}, refusals: map[*ledger.Pod]*refusal{}, observed: map[*ledger.Pod]bool{},
	}
}

// Victim is a pod to evict, or a hold to release.
type Victim struct {
	Pod   *ledger.Pod
	Force bool // it breaks a disruption budget
}

// ObservesOnly reports that evictions are reported and not carried out.
func (e *Evictor) ObservesOnly() bool { return e.ledger.Config().Preemption.ObserveOnly }

// Evict has victims go. They make way for the gang of a pod, or with nil for none.
func (e *Evictor) Evict(victims []Victim, why *reason.Reason, forPod *ledger.PodSpec) {
	d := &decision.Evict{Why: why, For: forPod, Observed: e.ObservesOnly()}
	for _, v := range victims {
		p := v.Pod
		switch {
		case p.Spec().StandIn && d.Observed:
			continue
		case p.Spec().StandIn:
			e.gangs.Forfeit(p)
			continue
		case !d.Observed:
			e.ledger.Dismiss(p, why)
		case forPod == nil && e.observed[p]:
			continue
		case forPod == nil:
			e.observed[p] = true
		}
		d.Victims = append(d.Victims, decision.Victim{Pod: p.Spec(), Queue: queueOf(p), Force: v.Force})
	}
	if len(d.Victims) > 0 {
		e.outbox.Add(d)
	}
}

// End has running pods go that may not run on, however long their disruption budgets
// put that off. It reports whether they will go.
func (e *Evictor) End(why *reason.Reason, pods ...*ledger.Pod) bool {
	victims := make([]Victim, len(pods))
	for i, p := range pods {
		victims[i] = Victim{Pod: p}
	}
	e.Evict(victims, why, nil)
	return !e.ObservesOnly()
}

// Disband is End for the members of a gang that is to form again. None goes unless their disruption budgets
// allow all: a budget recovers only when the missing member runs, and that would wait for the rest to go.
func (e *Evictor) Disband(why *reason.Reason, pods ...*ledger.Pod) bool {
	breaksBudget := func(v Victim) bool { return v.Force }
	if slices.ContainsFunc(e.Select(ForPreemption).Victims(pods), breaksBudget) {
		return false
	}
	return e.End(why, pods...)
}

func queueOf(p *ledger.Pod) string {
	if p.Seat() == nil {
		return ""
	}
	return p.Seat().Leaf.Path
}

// Spare puts back a victim that stays. It returns nil if the pod is no such victim.
func (e *Evictor) Spare(uid string) *ledger.Pod {
	p := e.ledger.Pod(uid)
	if p == nil || p.State() != ledger.Leaving || p.Spec().Deleted != 0 {
		return nil
	}
	e.ledger.Confirm(p)
	return p
}

// Refused protects a pod for a while, after the cluster has refused to evict it. Then it calls lapsed.
func (e *Evictor) Refused(p *ledger.Pod, byBudget bool, lapsed func()) {
	// A budget is broken once. If the pod is still here after that, something else keeps it.
	r := &refusal{byBudget: byBudget && e.refusals[p] == nil}
	e.refusals[p] = r
	e.timers.After(refusalMemory, func() {
		if e.refusals[p] == r {
			delete(e.refusals, p)
			lapsed()
		}
	})
}

// Follow implements ledger.Follower.
func (e *Evictor) Follow(change *ledger.Change) {
	if change.Pod.State() == ledger.Gone {
		delete(e.observed, change.Pod)
	}
}

// LongestGrace is how long a plan waits for a victim, whose grace period is its owner's choice.
const LongestGrace = 10 * time.Minute

// Going reports whether a pod is leaving, and has not yet shown that it will not go soon.
func Going(pod *ledger.Pod, now int64) bool {
	patience := ledger.Patience - max(0, pod.Spec().Grace-LongestGrace)
	return pod.State() == ledger.Leaving && pod.End() != 0 && now < pod.End()+patience.Microseconds()
}
