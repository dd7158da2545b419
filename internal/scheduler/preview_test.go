package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scenario"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/snapshot"
)

// preview returns each pod's fate in a minute without change.
func preview(t *testing.T, cluster *rest.Config, queues *queue.Config, now time.Time) (map[string]string, error) {
	settings := options(t, cluster)
	settings.Log = slog.New(slog.DiscardHandler)
	p, err := scheduler.OpenPreview(t.Context(), settings, queues, now)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	p.Run(time.Minute)
	fates := map[string]string{}
	for _, fate := range p.Fates() {
		fates[fate.Pod.Name] = fmt.Sprint(fate.Course, " ", fate.Node, " ", fate.At.Sub(now), " ", fate.Why)
	}
	return fates, p.Engine().Audit()
}

func builtin(r rig) *queue.Config {
	loaded, err := config.Load(nil)
	r.must(err)
	return loaded.Config
}

func TestPreviewAndSnapshotReadAllThatTheSchedulerWatches(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		read := func(do func()) []string {
			var mu sync.Mutex
			seen := map[string]bool{}
			r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
				mu.Lock()
				defer mu.Unlock()
				if request.Verb == "list" || request.Verb == "watch" {
					seen[schema.GroupResource{Group: request.Group, Resource: request.Resource}.String()] = true
				}
				return mockcluster.Fault{}
			})
			do()
			synctest.Wait()
			return slices.Sorted(maps.Keys(seen))
		}
		watched := read(func() { r.start(false).stop() })
		previewed := read(func() {
			_, err := preview(r.t, r.Config(), builtin(r), time.Now())
			r.must(err)
		})
		taken := read(func() {
			_, err := snapshot.Take(r.t.Context(), r.Config(), "yunikorn")
			r.must(err)
		})
		kept := map[string]bool{
			"podgroups.scheduling.x-k8s.io": snapshot.Keeps(schema.GroupVersionKind{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Kind: "PodGroup"}),
		}
		for _, kind := range workload.Kinds {
			kept[kind.Resource.GroupResource().String()] = snapshot.Keeps(kind.Resource.GroupVersion().WithKind(kind.Name))
		}
		for _, resource := range watched {
			if !slices.Contains(previewed, resource) && resource != "configmaps" {
				r.t.Errorf("a preview does not watch %s", resource)
			}
			// A snapshot does not list what is not served.
			if !slices.Contains(taken, resource) && !kept[resource] {
				r.t.Errorf("a snapshot lacks %s", resource)
			}
		}
		if !slices.Contains(watched, "pods") {
			r.t.Errorf("the scheduler was seen to watch only %v", watched)
		}
	})
}

func TestPreviewWritesNothing(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.must(r.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "bad", Annotations: map[string]string{"yunikorn.apache.org/namespace.quota": "?"}}}))
		r.addNode("node", 1)
		r.addPods("job", 2, 0)
		p, err := scheduler.OpenPreview(r.t.Context(), options(r.t, r.Config()), builtin(r), time.Now())
		r.must(err)
		defer p.Close()
		p.Run(time.Minute)
		r.expectBound(time.Minute, "job", 0)
		courses := map[scheduler.Course]int{}
		for _, fate := range p.Fates() {
			courses[fate.Course]++
		}
		if diff := cmp.Diff(map[scheduler.Course]int{scheduler.Starts: 1, scheduler.Waits: 1}, courses); diff != "" {
			r.t.Error(diff)
		}
		for request := range r.Requests() {
			if !strings.HasPrefix(request, "list ") && !strings.HasPrefix(request, "watch ") {
				r.t.Errorf("it sent %s", request)
			}
		}
	})
}

// TestSnapshotKeepsWhatSchedulingReads previews the scenarios' clusters whole
// and through a snapshot.
func TestSnapshotKeepsWhatSchedulingReads(t *testing.T) {
	scenario.Each(t, "../../scenarios", func(t *testing.T, s *scenario.Scenario) {
		synctest.Test(t, func(t *testing.T) {
			defer time.Sleep(2 * time.Minute) // for informers that are backing off
			cluster := mockcluster.New(mockcluster.Options{})
			// With no scheduler, the pods are left for the previews to place.
			stage := scenario.MockStage(cluster, func(ctx context.Context, _ *rest.Config) error { <-ctx.Done(); return nil })
			unscheduled := *s
			unscheduled.Steps = slices.DeleteFunc(slices.Clone(s.Steps), func(step scenario.Step) bool {
				return step.Nodes == nil && step.Pods == nil && step.Apply == nil && step.DeleteNode == ""
			})
			unscheduled.Steps = append(unscheduled.Steps, scenario.Step{Sleep: metav1.Duration{Duration: time.Second}}) // for controllers
			unscheduled.Test(t, stage)
			taken, err := snapshot.Take(t.Context(), cluster.Config(), scenario.Namespace)
			rig{Cluster: cluster, t: t}.must(err)
			loaded, err := config.Load([]byte(taken.Queues.Text))
			rig{Cluster: cluster, t: t}.must(err)
			served, err := taken.Serve(func(mockcluster.Object) bool { return true })
			rig{Cluster: cluster, t: t}.must(err)
			whole, wholeErr := preview(t, cluster.Config(), loaded.Config, taken.Taken)
			kept, keptErr := preview(t, served.Config(), loaded.Config, taken.Taken)
			if diff := cmp.Diff(whole, kept); diff != "" || len(whole) == 0 || wholeErr != nil || keptErr != nil {
				t.Errorf("%d fates, errors %v and %v\n%s", len(whole), wholeErr, keptErr, diff)
			}
		})
	})
}
