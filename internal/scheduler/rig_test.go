package scheduler_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

// rig is a mock cluster in virtual time, for what scenarios cannot say: faults, flags and counts of requests.
type rig struct {
	*mockcluster.Cluster
	t   *testing.T
	log *slog.Logger // nil for the test's own
}

func onMock(t *testing.T, options mockcluster.Options, test func(rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Minute) }) // for informers that are backing off
		r := rig{Cluster: mockcluster.New(options), t: t}
		r.must(r.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "yunikorn"}}))
		test(r)
	})
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

type replica struct {
	*scheduler.Scheduler
	connection *mockcluster.Connection
	stop       func()
	done       chan error
}

func (r rig) start(leaderElect bool) replica {
	r.t.Helper()
	connection := r.Connect()
	settings := options(r.t, connection.Config())
	settings.LeaderElect = leaderElect
	settings.Log = cmp.Or(r.log, settings.Log)
	s, err := scheduler.New(settings)
	r.must(err)
	ctx, stop := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() { done <- s.Run(ctx) }()
	r.t.Cleanup(func() {
		if drift := s.Views().Drift(); drift > 0 && !strings.Contains(r.t.Name(), "Drift") {
			r.t.Errorf("the self-audit has found %d differences", drift)
		}
	})
	synctest.Wait()
	return replica{s, connection, stop, done}
}

func cores(n int) v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: resource.MustParse(fmt.Sprint(n))}
}

func (r rig) addNode(name string, cpu int) {
	r.t.Helper()
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1.NodeStatus{Allocatable: cores(cpu)}}
	node.Status.Allocatable[v1.ResourcePods] = resource.MustParse("10000")
	r.must(r.Add(node))
}

// addPods adds pods of one core, named name-0 and so on.
func (r rig) addPods(name string, count int, priority int32) {
	r.t.Helper()
	for i := range count {
		r.must(r.Add(&v1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint(name, "-", i), Labels: map[string]string{"applicationId": name}},
			Spec: v1.PodSpec{SchedulerName: "yunikorn", Priority: &priority, Containers: []v1.Container{
				{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: cores(1)}},
			}},
		}))
	}
}

// expectBound waits, and then counts the bound pods of an application.
func (r rig) expectBound(after time.Duration, name string, want int) {
	r.t.Helper()
	if got := r.bound(after, name); got != want {
		r.t.Fatalf("%d pods of %s are bound, want %d", got, name, want)
	}
}

func (r rig) bound(after time.Duration, name string) int {
	time.Sleep(after)
	synctest.Wait()
	bound := 0
	for _, pod := range mockcluster.List[v1.Pod](r.Cluster, "default") {
		if pod.Labels["applicationId"] == name && pod.Spec.NodeName != "" {
			bound++
		}
	}
	return bound
}

// onBinding injects faults into Bindings alone.
func (r rig) onBinding(fault func(mockcluster.Request) mockcluster.Fault) {
	r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
		if request.Subresource != "binding" {
			return mockcluster.Fault{}
		}
		return fault(request)
	})
}
