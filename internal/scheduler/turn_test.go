package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// turner takes a loop's turns one by one, on objects that only its inbox has seen.
type turner struct {
	*loop
	tb  testing.TB
	ctx context.Context
	now time.Time
}

func newTurner(tb testing.TB) *turner {
	tb.Helper()
	ctx, cancel := context.WithCancel(tb.Context())
	s, err := New(Options{Cluster: mockcluster.New(mockcluster.Options{}).Config(), SchedulerNames: []string{"allot"}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		tb.Fatal(err)
	}
	l, watcher, err := s.openLoop(ctx, watch.Served{}, nil, func(watch.Change) {})
	tb.Cleanup(l.close)
	tb.Cleanup(cancel)
	if err == nil {
		err = l.load(ctx, watcher)
	}
	if err != nil {
		tb.Fatal(err)
	}
	t := &turner{loop: l, tb: tb, ctx: ctx, now: time.Now()}
	l.selfAudit.at = t.now.Add(24 * time.Hour) // The informer has none of the pods.
	l.accounting.awaited = false
	t.put(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}})
	t.settle(func() {})
	return t
}

func (t *turner) put(object any) { t.inbox.put(watch.Change{New: object}) }

func (t *turner) takeTurn() {
	if err := t.turn(t.ctx, t.now); err != nil {
		t.tb.Fatal(err)
	}
}

// settle takes turns until the loop would sleep, and calls a function after each.
func (t *turner) settle(after func()) {
	for {
		t.takeTurn()
		after()
		select {
		case <-t.inbox.bell:
		default:
			if !t.wake.Equal(t.now) {
				return
			}
		}
	}
}

func hostOf(i int) *v1.Node {
	name := fmt.Sprint("node-", i)
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}},
		Status:     v1.NodeStatus{Allocatable: v1.ResourceList{v1.ResourceCPU: resource.MustParse("64"), v1.ResourcePods: resource.MustParse("110")}},
	}
}

// podsOf returns a maker of like pods. Those with more than 64 cores fit nowhere.
func podsOf(app, cores string) func(i int) *v1.Pod {
	labels := map[string]string{"applicationId": app}
	containers := []v1.Container{{Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse(cores)}}}}
	return func(i int) *v1.Pod {
		name := fmt.Sprint(app, "-", i)
		return &v1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name), Labels: labels},
			Spec:       v1.PodSpec{SchedulerName: "allot", PriorityClassName: app, Containers: containers},
		}
	}
}

func shunning(app string, pod *v1.Pod) *v1.Pod {
	term := v1.PodAffinityTerm{TopologyKey: v1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"applicationId": app}}}
	pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{term}}}
	return pod
}

func TestATurnTakesOnlyAPartOfAFlood(t *testing.T) {
	const pods = 2*toldPerTurn + 1
	l := newTurner(t)
	pod := podsOf("job", "1")
	for i := range pods {
		l.put(pod(i))
	}
	waiting := 0
	l.settle(func() {
		was := waiting
		waiting = l.engine.Inspect().Counts().Waiting
		if waiting-was > itemsPerTurn {
			t.Fatalf("one turn has taken in %d pods", waiting-was)
		}
	})
	l.now = l.explainAt
	l.takeTurn()
	afterOne := len(l.untold)
	l.settle(func() {})
	if waiting != pods || afterOne != pods-toldPerTurn || len(l.untold) > 0 {
		t.Errorf("%d pods wait; %d were yet to be told why after one turn, and %d in the end", waiting, afterOne, len(l.untold))
	}
}

func TestNothingIsDecidedWhilePodsAreOutdated(t *testing.T) {
	const pods = 3 * setPerTurn
	l := newTurner(t)
	pod := podsOf("job", "1")
	for i := range pods {
		l.put(pod(i))
	}
	l.settle(func() {})
	guard := shunning("job", podsOf("guard", "1")(0))
	guard.Spec.NodeName = hostOf(0).Name
	l.put(guard)
	l.put(hostOf(0))
	l.takeTurn()
	inParts := l.behind
	l.settle(func() {
		if placed := l.engine.Inspect().Counts().Placed; placed != 1 {
			t.Fatalf("%d pods are on the node of one that shuns them", placed-1)
		}
	})
	if !inParts || l.behind {
		t.Errorf("pods are outdated after one turn: %t; in the end: %t", inParts, l.behind)
	}
}

// BenchmarkLongestTurn reports the longest turn after each of some changes, on 5,000 nodes with
// 100,000 pods that run and 100,000 that wait, each in one application.
func BenchmarkLongestTurn(b *testing.B) {
	const nodes, pods = 5000, 100_000
	for b.Loop() {
		l := newTurner(b)
		report := func(change string) {
			runtime.GC()
			var longest time.Duration
			began := time.Now()
			l.settle(func() {
				longest = max(longest, time.Since(began))
				began = time.Now()
			})
			b.ReportMetric(longest.Seconds()*1000, change+"-ms")
		}
		for i := range nodes {
			l.put(hostOf(i))
		}
		report("nodes")
		running := podsOf("running", "1")
		waiting := podsOf("waiting", "100")
		for i := range pods {
			pod := running(i)
			pod.Spec.NodeName = fmt.Sprint("node-", i%nodes)
			l.put(pod)
			l.put(waiting(i))
		}
		report("pods")
		l.now = l.explainAt
		report("reasons")
		l.put(shunning("none", podsOf("first", "100")(0)))
		report("first-term")
		l.put(shunning("other", podsOf("second", "100")(0)))
		report("next-term")
		l.put(shunning("running", podsOf("counting", "1")(0)))
		report("count")
		l.put(hostOf(nodes))
		filler := running(pods)
		filler.Spec.NodeName = hostOf(nodes).Name
		l.put(filler)
		report("node")
		l.put(shunning("waiting", podsOf("wide", "100")(0)))
		report("wide-term")
		l.put(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "running", Annotations: map[string]string{"yunikorn.apache.org/allow-preemption": "false"}}})
		report("class")
	}
}
