package scheduler_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func TestABadConfigurationIsFatalAtStart(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.must(r.Add(&v1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: "allot"},
			Data:       map[string]string{"queues.yaml": "partitions:\n- queues:\n  - nmae: a\n"},
		}))
		if err := <-r.start(true).done; err == nil || !strings.Contains(err.Error(), "yunikorn/allot does not load:\nline 3") {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestNoClusterInReach(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.Intercept(func(mockcluster.Request) mockcluster.Fault { return mockcluster.Fault{Err: errors.New("refused")} })
		if err := <-r.start(true).done; !errors.Is(err, scheduler.ErrUnreachable) || !strings.Contains(err.Error(), r.Config().Host) {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestOlderClusters(t *testing.T) {
	for _, without := range []string{"resource.k8s.io", "resource.k8s.io/v1/devicetaintrules"} {
		onMock(t, mockcluster.Options{Without: []string{without}, NoWatchList: true}, func(r rig) {
			r.addNode("node", 2)
			r.addPods("job", 3, 0)
			r.start(false)
			r.expectBound(time.Second, "job", 2)
		})
	}
}

func TestNothingIsDecidedBeforeAllIsLoaded(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 2)
		r.addPods("job", 1, 0)
		r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
			if request.Resource == "csinodes" {
				return mockcluster.Fault{Delay: 10 * time.Second}
			}
			return mockcluster.Fault{}
		})
		s := r.start(false)
		r.expectBound(5*time.Second, "job", 0)
		if s.Ready() {
			t.Error("ready while loading")
		}
		r.expectBound(10*time.Second, "job", 1)
		if !s.Ready() {
			t.Error("not ready")
		}
	})
}

func TestAPodMadeAgainUnderItsNameIsAnotherPod(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 1)
		r.addPods("job", 1, 0)
		s := r.start(false)
		r.expectBound(time.Second, "job", 1)
		resume := r.StallWatches()
		r.must(mockcluster.Delete[v1.Pod](r.Cluster, "default", "job-0"))
		r.addPods("job", 1, 0)
		r.ExpireWatches()
		resume()
		r.expectBound(time.Minute, "job", 1)
		r.must(audit(r.t.Context(), s.Scheduler))
	})
}

func TestAStandbyTakesOver(t *testing.T) {
	for name, c := range map[string]struct {
		end   func(replica)
		until time.Duration
		fails bool
	}{
		"at once after a clean stop": {end: func(s replica) { s.stop() }, until: 5 * time.Second},
		"after the lease when the leader is cut off": {
			end: func(s replica) { s.connection.Cut() }, until: 10 * time.Second, fails: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMock(t, mockcluster.Options{}, func(r rig) {
				r.addNode("node", 100)
				leader := r.start(true)
				standby := r.start(true)
				r.addPods("before", 10, 0)
				r.expectBound(time.Minute, "before", 10)
				if r.Requests()["create pods/binding"] != 10 || !standby.Ready() {
					t.Fatalf("with a standby that is ready (%v) the requests were %v", standby.Ready(), r.Requests())
				}
				c.end(leader)
				if err := <-leader.done; (err != nil) != c.fails {
					t.Errorf("the leader ended with %v", err)
				}
				r.addPods("after", 10, 0)
				if c.fails { // The leader has stopped, and its lease still runs.
					r.expectBound(time.Second, "after", 0)
				}
				r.expectBound(c.until, "after", 10)
			})
		})
	}
}

func TestAMissedDeletionFreesItsRoom(t *testing.T) {
	for _, listed := range []bool{false, true} {
		onMock(t, mockcluster.Options{NoWatchList: listed}, func(r rig) {
			r.addNode("node", 1)
			r.addPods("first", 1, 9)
			r.addPods("second", 1, 0)
			r.start(false)
			r.expectBound(time.Second, "second", 0)
			resume := r.StallWatches()
			r.must(mockcluster.Delete[v1.Pod](r.Cluster, "default", "first-0"))
			r.ExpireWatches()
			resume()
			r.expectBound(time.Minute, "second", 1)
		})
	}
}
