package scheduler_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func TestAStandbyNeedsNoNewList(t *testing.T) {
	onMock(t, mockcluster.Options{NoWatchList: true}, func(r rig) {
		r.addNode("node", 3)
		leader := r.start(true)
		r.start(true)
		r.addPods("before", 2, 0)
		r.expectBound(time.Minute, "before", 2)
		lists := r.Requests()["list nodes"]
		leader.stop()
		r.addPods("after", 2, 0)
		r.expectBound(3*time.Second, "after", 1)
		if lists == 0 || r.Requests()["list nodes"] != lists {
			t.Errorf("nodes were listed %d times, and then %d", lists, r.Requests()["list nodes"])
		}
	})
}

func TestAStandbyWaitsToSeeTheLastLeadersBinds(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 1)
		leader := r.start(true)
		r.start(true)
		time.Sleep(time.Minute)
		leader.stop()
		<-leader.done
		// The standby's watch is away while a last bind lands, and knows only of a pod that wants the same room.
		r.addPods("waits", 1, 0)
		time.Sleep(time.Millisecond)
		var delayed atomic.Bool
		r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
			if request.Resource == "pods" && request.Verb == "watch" && !delayed.Swap(true) {
				return mockcluster.Fault{Delay: 20 * time.Second}
			}
			return mockcluster.Fault{}
		})
		r.BreakWatches()
		r.addPods("bound", 1, 0)
		last := mockcluster.List[v1.Pod](r.Cluster, "default")[0].DeepCopy()
		r.must(mockcluster.Delete[v1.Pod](r.Cluster, "default", "bound-0"))
		last.UID = ""
		last.ResourceVersion = ""
		last.Spec.NodeName = "node"
		r.must(r.Add(last))
		r.expectBound(time.Minute, "waits", 0)
		r.must(mockcluster.Delete[v1.Pod](r.Cluster, "default", last.Name))
		r.expectBound(time.Second, "waits", 1)
	})
}

func TestAStandbyTakesOverWithTheLastGoodConfiguration(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 9)
		r.must(r.Add(&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: "allot"}, Data: map[string]string{
			"queues.yaml": `partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: default, resources: {max: {vcore: 2}}}]}]}]`,
		}}))
		leader := r.start(true)
		r.start(true)
		time.Sleep(time.Minute)
		r.must(mockcluster.Update(r.Cluster, "yunikorn", "allot", func(c *v1.ConfigMap) { c.Data["queues.yaml"] = "partitions: [{nmae: a}]" }))
		time.Sleep(time.Minute)
		leader.stop()
		<-leader.done
		r.addPods("job", 3, 0)
		r.expectBound(5*time.Second, "job", 2)
	})
}

func TestALeaderThatCannotRenewStopsWritingInTime(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 100)
		leader := r.start(true)
		time.Sleep(time.Minute)
		var lastWrite atomic.Int64
		cut := time.Now()
		r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
			if request.Resource == "leases" {
				return mockcluster.Fault{Delay: time.Hour}
			}
			if request.Subresource == "binding" {
				lastWrite.Store(int64(time.Since(cut)))
			}
			return mockcluster.Fault{}
		})
		for i := range 40 {
			r.addPods(strings.Repeat("p", i+1), 1, 0)
			time.Sleep(500 * time.Millisecond)
		}
		// The last renewal was at most a second before the cut, and the lease lasts 15.
		if last := time.Duration(lastWrite.Load()); last < 5*time.Second || last > 12*time.Second || <-leader.done == nil {
			t.Errorf("the last bind was %v after the lease could not be renewed", last)
		}
	})
}

func TestDriftIsFoundAndMended(t *testing.T) {
	for name, plant := range map[string]func(*core.Engine, inspect.Pod){
		"a pod that is not counted": func(e *core.Engine, p inspect.Pod) { e.Apply(time.Now(), core.PodGone{UID: p.Spec.UID}) },
		"a pod that has gone": func(e *core.Engine, p inspect.Pod) {
			ghost := *p.Spec
			ghost.UID = "ghost"
			ghost.Name = "ghost"
			e.Apply(time.Now(), core.PodSet{Pod: &ghost})
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMock(t, mockcluster.Options{}, func(r rig) {
				r.addNode("node", 2)
				r.addPods("first", 1, 0)
				s := r.start(true)
				r.expectBound(time.Minute, "first", 1)
				_, err := scheduler.Inspect(r.t.Context(), s.Scheduler, func(e *core.Engine) bool {
					plant(e, e.Inspect().Pods().All()[0])
					return true
				})
				r.must(err)
				time.Sleep(time.Minute)
				found := s.Views().Drift()
				r.addPods("second", 2, 0)
				r.expectBound(time.Minute, "second", 1)
				if found == 0 || s.Views().Drift() != found {
					t.Errorf("%d differences were found, and then %d", found, s.Views().Drift())
				}
				faults, err := scheduler.Inspect(r.t.Context(), s.Scheduler, (*core.Engine).Audit)
				r.must(err)
				r.must(faults)
			})
		})
	}
}
