package bench

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

const pipelinePods = 50_000

// BenchmarkPipeline times the whole scheduler on the mock cluster, from 50,000
// pod objects in the API server to their last Binding. The scheduler runs and
// knows the nodes, and the pods reach it through its watch. The mock is in the
// same process, so its time and memory are in the figures.
func BenchmarkPipeline(b *testing.B) {
	timePipeline(b, flood{pods: pipelinePods}, func(p *pipeline) {
		p.startAndFlood(p.addPods)
	})
}

// flood is what a pipeline's cluster has, and what must hold of it in the end.
type flood struct {
	pods  int
	nodes int                                          // drainNodes if 0
	node  func(i int, n *v1.Node) []mockcluster.Object // edits a node, and returns what comes with it
	check func(p *pipeline)
}

func (p *pipeline) startAndFlood(addPods func()) {
	p.start()
	p.await("the start", p.scheduler.Ready)
	release := p.cluster.StallWatches()
	addPods()
	p.startTimer()
	release()
}

// BenchmarkRestart is BenchmarkPipeline with the scheduler's start in the time:
// it lists the nodes and all the pods before it binds the first.
func BenchmarkRestart(b *testing.B) {
	timePipeline(b, flood{pods: pipelinePods}, func(p *pipeline) {
		p.addPods()
		p.startTimer()
		p.start()
	})
}

type pipeline struct {
	b         *testing.B
	ctx       context.Context
	cluster   *mockcluster.Cluster
	scheduler *scheduler.Scheduler
	stopped   chan error
	cpuBefore time.Duration
}

// timePipeline calls begin with the timer stopped, and stops it again at the last Binding.
func timePipeline(b *testing.B, f flood, begin func(*pipeline)) {
	b.Helper()
	defer watchMemory(b)()
	var cpu time.Duration
	for b.Loop() {
		b.StopTimer()
		ctx, stop := context.WithTimeout(b.Context(), 2*time.Minute)
		p := &pipeline{b: b, ctx: ctx, cluster: mockcluster.New(mockcluster.Options{}), stopped: make(chan error, 1)}
		p.must(p.cluster.Add(&v1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "allot"}, Data: map[string]string{"queues.yaml": plainTree.text()},
		}))
		for i := range cmp.Or(f.nodes, drainNodes) {
			n := newNode(i)
			if f.node != nil {
				p.must(p.cluster.Add(f.node(i, n)...))
			}
			p.must(p.cluster.Add(n))
		}
		var bound atomic.Int64
		p.cluster.Observe(func(change mockcluster.PodChange) {
			if change.Milestone == mockcluster.Bound {
				bound.Add(1)
			}
		})
		begin(p)
		p.await("the last Binding", func() bool { return bound.Load() == int64(f.pods) })
		b.StopTimer()
		cpu += p.cpuTime() - p.cpuBefore

		faults, err := scheduler.Inspect(ctx, p.scheduler, (*core.Engine).Audit)
		stop()
		p.must(errors.Join(err, faults, <-p.stopped))
		if writes := p.cluster.Requests()["create pods/binding"]; writes != f.pods {
			b.Fatalf("%d Bindings were sent for %d pods", writes, f.pods)
		}
		if f.check != nil {
			f.check(p)
		}
		b.StartTimer()
	}
	reportRate(b, f.pods, "pods/s")
	b.ReportMetric(float64(cpu.Microseconds())/float64(f.pods*b.N), "cpu-µs/pod")
}

func (p *pipeline) startTimer() {
	p.cpuBefore = p.cpuTime()
	p.b.StartTimer()
}

// cpuTime is that of the whole process. Other programs change it less than they do the rate.
func (p *pipeline) cpuTime() time.Duration {
	var usage syscall.Rusage
	p.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func (p *pipeline) must(err error) {
	if err != nil {
		p.b.Fatal(err)
	}
}

func (p *pipeline) addPods() {
	w := newWorkload(drainApplications)
	for i := range pipelinePods {
		p.must(p.cluster.Add(w.pod(i)))
	}
	runtime.GC()
}

func (p *pipeline) start() {
	var err error
	p.scheduler, err = scheduler.New(scheduler.Options{Cluster: p.cluster.Config(), Namespace: "default", SchedulerNames: []string{"allot"}, Log: quiet})
	p.must(err)
	go func() { p.stopped <- p.scheduler.Run(p.ctx) }()
}

func (p *pipeline) await(what string, done func() bool) {
	for !done() {
		select {
		case err := <-p.stopped:
			p.b.Fatalf("the scheduler stopped before %s: %v", what, err)
		case <-time.After(2 * time.Millisecond):
		}
	}
}
