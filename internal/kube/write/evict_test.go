package write

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

type bench struct {
	*mockcluster.Cluster
	t      *testing.T
	client *kube.Client
	events *Events
}

func onMock(t *testing.T, test func(bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := bench{Cluster: mockcluster.New(mockcluster.Options{}), t: t}
		var err error
		b.client, err = kube.NewClient(b.Config())
		b.must(err)
		b.events = NewEvents(b.client, NewWindow(func() {}), "test")
		test(b)
	})
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// run adds a running pod, whose label "kind" is its name without the last letter.
func (b bench) run(name string) *ledger.PodSpec {
	b.t.Helper()
	b.must(b.Add(&v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"kind": name[:len(name)-1]}},
		Spec:       v1.PodSpec{NodeName: "node", Containers: []v1.Container{{Name: "main", Image: "none"}}},
	}))
	b.must(b.SetPhase("default", name, v1.PodRunning))
	pod, err := mockcluster.Get[v1.Pod](b.Cluster, "default", name)
	b.must(err)
	return &ledger.PodSpec{Namespace: "default", Name: name, UID: string(pod.UID), Ref: pod}
}

func (b bench) budget(name, kind string, allowed int32) {
	b.t.Helper()
	b.must(b.Add(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"kind": kind}}},
		Status:     policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: allowed},
	}))
}

// preempt carries out a plan, and returns what became of each victim.
func (b bench) preempt(victims []decision.Victim) string {
	var answers sync.Map
	var answered atomic.Bool
	log := slog.New(slog.DiscardHandler)
	evictor := NewEvictor(b.client, b.events, log, isTracked, func(all []core.Spared) {
		if answered.Swap(true) {
			b.t.Error("one plan was answered in parts")
		}
		for _, spared := range all {
			answers.Store(spared.UID, spared)
		}
	})
	go evictor.Run(b.t.Context(), log)
	evictor.Evict(&decision.Evict{Victims: victims, Why: &reason.Reason{Kind: reason.Preempted}, For: &ledger.PodSpec{}})
	time.Sleep(time.Minute)
	var fates []string
	for _, victim := range victims {
		pod, err := mockcluster.Get[v1.Pod](b.Cluster, "default", victim.Pod.Name)
		b.must(err)
		answer, answered := answers.Load(victim.Pod.UID)
		spared, _ := answer.(core.Spared)
		if strings.Contains(spared.Refusal, pod.Name) {
			b.t.Errorf("a refusal names its victim: %s", spared.Refusal)
		}
		targeted := slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == v1.DisruptionTarget })
		switch leaves := pod.DeletionTimestamp != nil; {
		case leaves && !answered && targeted && *pod.DeletionGracePeriodSeconds == v1.DefaultTerminationGracePeriodSeconds:
			fates = append(fates, "evicted")
		case leaves || targeted:
			fates = append(fates, "botched")
		case spared.Budget:
			fates = append(fates, "budget")
		case spared.Refusal != "":
			fates = append(fates, "refused")
		case answered:
			fates = append(fates, "spared")
		default:
			fates = append(fates, "unanswered")
		}
	}
	slices.Sort(fates)
	return strings.Join(fates, " ")
}

func TestAPreemptionsVictimsGoAllOrNone(t *testing.T) {
	// A name that ends in ! is forced.
	for names, want := range map[string]string{
		"free1 free2":          "evicted evicted",
		"free1 spent1 spent2!": "budget spared spared",
		"free1 double1":        "budget spared",
		"spent1! double1!":     "evicted evicted",
		"one1! one2":           "evicted evicted",
		"one1 one2 free1!":     "budget evicted spared", // No dry run sees this coming.
		"free1 denied1!":       "refused spared",
		"free1 down1":          "refused spared",
		"free1 flaky1":         "evicted evicted",
		"free1 renewed1":       "evicted evicted",
	} {
		t.Run(names, func(t *testing.T) {
			onMock(t, func(b bench) {
				b.budget("spent", "spent", 0)
				b.budget("one", "one", 1)
				b.budget("first", "double", 5)
				b.budget("second", "double", 5)
				var calls atomic.Int32
				b.Intercept(func(r mockcluster.Request) (fault mockcluster.Fault) {
					switch {
					case r.Name == "denied1":
						fault.Err = apierrors.NewForbidden(v1.Resource("pods"), r.Name, errors.New("no"))
					case r.Name == "down1":
						fault.Err = errors.New("reset")
					case r.Name == "flaky1" && calls.Add(1)%2 == 1:
						fault.Err = apierrors.NewTooManyRequests("busy", 0)
					case r.Name == "renewed1" && calls.Add(1) == 1:
						fault.Err = apierrors.NewUnauthorized("the token has expired")
					case r.Name == "one2":
						fault.Delay = time.Second
					}
					return fault
				})
				var victims []decision.Victim
				for name := range strings.FieldsSeq(names) {
					name, force := strings.CutSuffix(name, "!")
					victims = append(victims, decision.Victim{Pod: b.run(name), Force: force})
				}
				if got := b.preempt(victims); got != want {
					b.t.Errorf("got %s, want %s", got, want)
				}
			})
		})
	}
}

func TestNoWriteReachesASuccessorOfTheSameName(t *testing.T) {
	onMock(t, func(b bench) {
		b.budget("spent", "spent", 0)
		var victims []decision.Victim
		patcher := NewPatcher(b.client, b.events.window, b.events)
		go patcher.Run(b.t.Context(), slog.New(slog.DiscardHandler))
		for _, name := range []string{"free1", "spent1"} {
			old := b.run(name)
			b.must(mockcluster.Delete[v1.Pod](b.Cluster, "default", name))
			b.run(name)
			victims = append(victims, decision.Victim{Pod: old, Force: true})
			patcher.Fail(decision.Fail{Pod: old, Why: &reason.Reason{Kind: reason.GangTimedOut}})
			patcher.MarkFormed(decision.MarkFormed{Pod: old})
		}
		got := b.preempt(victims)
		for _, pod := range mockcluster.List[v1.Pod](b.Cluster, "default") {
			got += fmt.Sprint(" ", pod.Status.Phase, pod.Annotations)
		}
		if want := "unanswered unanswered Runningmap[] Runningmap[]"; got != want {
			b.t.Errorf("got %s, want %s", got, want)
		}
	})
}
