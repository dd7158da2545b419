package scheduler

import (
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/virtual"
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
	for _, spec := range p.loop.engine.Inspect().Unbound() {
		if p.fates[spec.UID] == nil {
			p.record(spec, Waits, "", nil)
		}
	}
	return p.fates
}

func (p *Preview) record(pod *ledger.PodSpec, course Course, node string, why *reason.Reason) {
	if strings.HasPrefix(pod.UID, resumedPrefix) {
		return
	}
	p.fates[pod.UID] = &Fate{Pod: pod, Course: course, Node: node, At: p.now, Why: why}
}

// Admit gives the applications their queues, and starts nothing.
func (p *Preview) Admit() {
	if _, err := virtual.Settle(p.ctx, &previewWorld{Preview: p}, p.now); err == nil {
		p.explain()
	}
}

// Run schedules for a span of the preview's time. Every bind succeeds, every
// victim goes at once, and no pod ends by itself.
func (p *Preview) Run(span time.Duration) {
	world := &previewWorld{Preview: p, window: previewWindow, until: p.now.Add(span)}
	_ = virtual.Run(p.ctx, world, p.now) // The only error is that of the caller's own context.
}

func (p *Preview) explain() {
	for _, wait := range p.loop.engine.Explain() {
		if wait.Gang != nil {
			p.recordWorkload(wait.Gang, Waits, wait.Reason)
		} else {
			p.record(wait.Pod, Waits, "", wait.Reason)
		}
	}
}

// previewWorld is the virtual.World of one call of Admit or Run.
type previewWorld struct {
	*Preview
	window  int
	until   time.Time
	lookups int // that have not been answered
}

func (w *previewWorld) Step(now time.Time) ([]decision.Decision, time.Time) {
	w.awaitGroups()
	w.take()
	w.loop.refreshOutdated()
	return w.loop.engine.Step(now, w.window)
}

func (w *previewWorld) Advance(wake time.Time) (time.Time, bool) {
	w.explain()
	if wake.IsZero() || wake.After(w.until) {
		w.now = w.until
		return w.now, false
	}
	w.now = wake
	return w.now, true
}

func (w *previewWorld) Start(start *decision.Start) {
	for _, member := range start.Members {
		w.bind(member)
	}
}

func (w *previewWorld) Fail(fail decision.Fail) {
	w.record(fail.Pod, Fails, "", fail.Why)
	w.take(watch.Change{Old: translate.Object(fail.Pod)})
}

// Lookup only asks, so that the look-ups of one step run side by side.
func (w *previewWorld) Lookup(lookup decision.Lookup) {
	w.loop.carryOut(w.ctx, lookup)
	w.lookups++
}

func (p *Preview) bind(member decision.Member) {
	p.record(member.Pod, Starts, member.Node, nil)
	pod := translate.Object(member.Pod)
	bound := *pod
	bound.Annotations = labels.Merge(pod.Annotations, translate.BindingAnnotations(&member))
	bound.Spec.NodeName = member.Node
	bound.Status.Phase = v1.PodRunning
	bound.Status.StartTime = &metav1.Time{Time: p.now}
	p.take(core.Outcome{UID: member.Pod.UID, Attempt: member.Attempt}, watch.Change{Old: pod, New: &bound})
}

func (w *previewWorld) Evict(evict *decision.Evict) {
	for _, victim := range evict.Victims {
		if evict.Observed {
			w.record(victim.Pod, Observed, victim.Pod.Node, evict.Why)
			continue
		}
		w.record(victim.Pod, Evicted, victim.Pod.Node, evict.Why)
		w.take(watch.Change{Old: translate.Object(victim.Pod)})
	}
}

// awaitGroups takes in the answers to look-ups, which cost none of the
// preview's time. The rest of the inbox is dropped: it tells of changes since the preview began.
func (w *previewWorld) awaitGroups() {
	for w.lookups > 0 {
		<-w.loop.inbox.bell
		for _, item := range w.loop.inbox.take() {
			if found, ok := item.(core.GroupsFound); ok {
				w.take(found)
				w.Lookups = append(w.Lookups, found)
				w.lookups--
			}
		}
	}
}
