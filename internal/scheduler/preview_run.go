package scheduler

import (
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// previewWindow is how many pods start before their binds are answered.
const previewWindow = 256

// Course is what becomes of a pod in a preview.
type Course string

// The courses.
const (
	Waits    Course = "waiting"
	Starts   Course = "started"
	Evicted  Course = "evicted"
	Observed Course = "observed" // it runs on, and would be evicted but for observeonly
	Fails    Course = "failed"
)

// Fate is the last that a preview has decided about a pod.
type Fate struct {
	Pod    *ledger.PodSpec
	Course Course
	Node   string // empty for a pod that was never bound
	At     time.Time
	Why    *reason.Reason // nil for a start, and where a pod has not been told
}

// Fates returns, by UID, the pods that wait or that something has been decided about.
func (p *Preview) Fates() map[string]*Fate {
	for spec := range p.loop.engine.Unbound() {
		if p.fates[spec.UID] == nil && !spec.StandIn {
			p.record(spec, Waits, "", nil)
		}
	}
	return p.fates
}

func (p *Preview) record(pod *ledger.PodSpec, course Course, node string, why *reason.Reason) {
	p.fates[pod.UID] = &Fate{Pod: pod, Course: course, Node: node, At: p.now, Why: why}
}

// Admit gives the applications their queues, and starts nothing.
func (p *Preview) Admit() {
	for p.ctx.Err() == nil {
		if decided, _ := p.step(0); !decided {
			p.explain()
			return
		}
	}
}

// Run schedules for a span of the preview's time. Every bind succeeds, every
// victim goes at once, and no pod ends by itself.
func (p *Preview) Run(span time.Duration) {
	until := p.now.Add(span)
	for explained := false; p.ctx.Err() == nil; {
		decided, wake := p.step(previewWindow)
		switch {
		case decided || !wake.IsZero() && !wake.After(p.now):
			explained = false
		case !explained: // Explaining moves demand between pools, so a step follows it.
			p.explain()
			explained = true
		case wake.IsZero() || wake.After(until):
			p.now = until
			return
		default:
			p.now = wake
			explained = false
		}
	}
}

func (p *Preview) explain() {
	for _, wait := range p.loop.engine.Explain() {
		p.record(wait.Pod, Waits, "", wait.Reason)
	}
}

func (p *Preview) step(window int) (decided bool, wake time.Time) {
	p.take()
	p.loop.refreshOutdated()
	decisions, wake := p.loop.engine.Step(p.now, window)
	lookups := 0
	for _, decision := range decisions {
		switch decision := decision.(type) {
		case *core.Start:
			for _, member := range decision.Members {
				p.bind(member)
			}
		case *core.Evict:
			p.evict(decision)
		case core.Fail:
			p.record(decision.Pod, Fails, "", decision.Why)
			p.take(watch.Change{Old: translate.Object(decision.Pod)})
		case core.Lookup:
			p.loop.carryOut(p.ctx, decision)
			lookups++
		}
	}
	p.awaitGroups(lookups)
	return len(decisions) > 0, wake
}

func (p *Preview) bind(member core.Member) {
	p.record(member.Pod, Starts, member.Node, nil)
	pod := translate.Object(member.Pod)
	bound := *pod
	bound.Spec.NodeName = member.Node
	bound.Status.Phase = v1.PodRunning
	bound.Status.StartTime = &metav1.Time{Time: p.now}
	p.take(core.Outcome{UID: member.Pod.UID, Attempt: member.Attempt}, watch.Change{Old: pod, New: &bound})
}

func (p *Preview) evict(evict *core.Evict) {
	for _, victim := range evict.Victims {
		if evict.Observed {
			p.record(victim.Pod, Observed, victim.Pod.Node, evict.Why)
			continue
		}
		p.record(victim.Pod, Evicted, victim.Pod.Node, evict.Why)
		p.take(watch.Change{Old: translate.Object(victim.Pod)})
	}
}

// awaitGroups takes in the answers to look-ups, which cost none of the
// preview's time. Whatever else the inbox has is news since the start.
func (p *Preview) awaitGroups(count int) {
	for count > 0 {
		<-p.loop.inbox.bell
		for _, item := range p.loop.inbox.take() {
			if found, ok := item.(core.GroupsFound); ok {
				p.take(found)
				p.Lookups = append(p.Lookups, found)
				count--
			}
		}
	}
}
