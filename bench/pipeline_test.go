package bench

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

const pipelinePods = 50_000

// BenchmarkPipeline times the whole scheduler on the mock cluster, from its
// start, with the backlog in the API server, to the last Binding. The mock runs
// in the same process, so its time and memory are in the figures.
func BenchmarkPipeline(b *testing.B) {
	defer watchMemory(b)()
	for b.Loop() {
		b.StopTimer()
		cluster := filledCluster(b)
		var bound atomic.Int64
		drained, stopped := make(chan struct{}), make(chan error, 1)
		cluster.Observe(func(change mockcluster.PodChange) {
			if change.Milestone == mockcluster.Bound && bound.Add(1) == pipelinePods {
				close(drained)
			}
		})
		ctx, stop := context.WithTimeout(b.Context(), 5*time.Minute)
		runtime.GC()
		b.StartTimer()

		s, err := scheduler.New(scheduler.Options{Cluster: cluster.Config(), Namespace: "default", SchedulerNames: []string{"allot"}, Log: quiet})
		if err != nil {
			b.Fatal(err)
		}
		go func() { stopped <- s.Run(ctx) }()
		select {
		case <-drained:
		case err := <-stopped:
			b.Fatalf("the scheduler stopped after %d binds: %v", bound.Load(), err)
		}

		b.StopTimer()
		faults, err := scheduler.Inspect(ctx, s, (*core.Engine).Audit)
		stop()
		if err := errors.Join(err, faults, <-stopped); err != nil {
			b.Fatal(err)
		}
		if writes := cluster.Requests()["create pods/binding"]; writes != pipelinePods {
			b.Fatalf("%d Bindings were sent for %d pods", writes, pipelinePods)
		}
		b.StartTimer()
	}
	reportRate(b, pipelinePods, "pods/s")
}

func filledCluster(b *testing.B) *mockcluster.Cluster {
	b.Helper()
	cluster, w := mockcluster.New(mockcluster.Options{}), newWorkload(drainApplications)
	err := cluster.Add(&v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "allot"}, Data: map[string]string{"queues.yaml": plainTree.text()},
	})
	for i := 0; i < drainNodes && err == nil; i++ {
		err = cluster.Add(newNode(i))
	}
	for i := 0; i < pipelinePods && err == nil; i++ {
		err = cluster.Add(w.pod(i))
	}
	if err != nil {
		b.Fatal(err)
	}
	return cluster
}
