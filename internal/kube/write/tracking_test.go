package write

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func isTracked(pod *v1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

// runTracked adds the running pod "job1", which a Job tracks.
func (b bench) runTracked() *ledger.PodSpec {
	spec := b.run("job1")
	b.must(mockcluster.Update(b.Cluster, "default", spec.Name, func(pod *v1.Pod) {
		pod.Finalizers = []string{batchv1.JobTrackingFinalizer}
		spec.Ref = pod.DeepCopy()
	}))
	return spec
}

func (b bench) describeTracked() string {
	pod, err := mockcluster.Get[v1.Pod](b.Cluster, "default", "job1")
	if err != nil {
		return "gone"
	}
	return fmt.Sprintf("%s leaving=%t tracked=%t unsettled=%t", pod.Status.Phase, pod.DeletionTimestamp != nil, isTracked(pod), workload.Untracked(pod))
}

func TestAJobsPodIsUntrackedOnlyIfItGoes(t *testing.T) {
	const (
		forgiven  = "Running leaving=true tracked=false unsettled=false"
		counted   = "Running leaving=true tracked=true unsettled=false"
		stays     = "Running leaving=false tracked=true unsettled=false"
		completed = "Succeeded leaving=false tracked=true unsettled=false"
	)
	forbid := func(bench) mockcluster.Fault {
		return mockcluster.Fault{Err: apierrors.NewForbidden(v1.Resource("pods"), "job1", errors.New("no"))}
	}
	succeed := func(b bench) mockcluster.Fault {
		b.must(b.SetPhase("default", "job1", v1.PodSucceeded))
		return mockcluster.Fault{}
	}
	var changes atomic.Int32
	change := func(b bench) mockcluster.Fault {
		b.must(mockcluster.Update(b.Cluster, "default", "job1", func(pod *v1.Pod) { pod.Labels["n"] = fmt.Sprint(changes.Add(1)) }))
		return mockcluster.Fault{}
	}
	loseReply := func(bench) mockcluster.Fault { return mockcluster.Fault{LoseReply: true} }
	for name, c := range map[string]struct {
		// The fault strikes the requests "verb/subresource" that follow the dry run: the first, or all.
		at     string
		fault  func(bench) mockcluster.Fault
		always bool
		forced bool
		want   string
	}{
		"nothing goes wrong":                     {want: forgiven},
		"a budget is overridden":                 {forced: true, want: forgiven},
		"the eviction is refused":                {at: "create/eviction", fault: forbid, want: stays},
		"the override is refused":                {at: "delete/", fault: forbid, forced: true, want: stays},
		"the patch is refused":                   {at: "patch/", fault: forbid, want: counted},
		"the patch's reply is lost":              {at: "patch/", fault: loseReply, want: forgiven},
		"the eviction's reply is lost":           {at: "create/eviction", fault: loseReply, want: forgiven},
		"it succeeds before it is read":          {at: "get/", fault: succeed, want: completed},
		"it succeeds before the patch":           {at: "patch/", fault: succeed, want: completed},
		"it succeeds before the eviction":        {at: "create/eviction", fault: succeed, want: completed},
		"it succeeds before the override":        {at: "patch/status", fault: succeed, forced: true, want: completed},
		"it succeeds before the override's end":  {at: "delete/", fault: succeed, forced: true, want: completed},
		"it changes once":                        {at: "create/eviction", fault: change, want: forgiven},
		"it keeps changing, and so fails as any": {at: "create/eviction", fault: change, always: true, want: counted},
	} {
		t.Run(name, func(t *testing.T) {
			onMock(t, func(b bench) {
				victim := decision.Victim{Pod: b.runTracked(), Force: c.forced}
				if c.forced {
					b.budget("spent", "job", 0)
				}
				var requests, struck atomic.Int32
				b.Intercept(func(r mockcluster.Request) mockcluster.Fault {
					if requests.Add(1) > 1 && r.Verb+"/"+r.Subresource == c.at && (struck.Add(1) == 1 || c.always) {
						return c.fault(b)
					}
					return mockcluster.Fault{}
				})
				b.evictFor(&ledger.PodSpec{}, victim)
				if got := b.describeTracked(); got != c.want || c.fault != nil && struck.Load() == 0 {
					t.Errorf("got %s after %d faults, want %s", got, struck.Load(), c.want)
				}
			})
		})
	}
}

func (b bench) evictFor(preemptor *ledger.PodSpec, victim decision.Victim) {
	log := slog.New(slog.DiscardHandler)
	evictor := NewEvictor(b.client, b.events, log, isTracked, func([]core.Spared) {})
	go evictor.Run(b.t.Context(), log)
	evictor.Evict(&decision.Evict{Victims: []decision.Victim{victim}, Why: &reason.Reason{Kind: reason.Preempted}, For: preemptor})
	time.Sleep(10 * time.Minute)
}

func TestAPodThatABudgetKeepsIsNeverUntracked(t *testing.T) {
	for _, preemptor := range []*ledger.PodSpec{nil, {}} {
		onMock(t, func(b bench) {
			b.budget("spent", "job", 0)
			b.Intercept(func(r mockcluster.Request) mockcluster.Fault {
				if r.Verb == "patch" {
					t.Error("the pod was patched")
				}
				return mockcluster.Fault{}
			})
			b.evictFor(preemptor, decision.Victim{Pod: b.runTracked()})
		})
	}
}
