package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	kubeworkload "github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

const (
	managedJobs, managedWidth, managedTeams = 50_000, 8, 50
	managedNodes                            = 100
	leastDemand, mostDemand                 = 1000, 1000 + managedWidth
	leastUrgent                             = 40
)

// BenchmarkManagedJobs starts the whole scheduler on 50,000 managed Jobs of 8 pods, in 50 namespaces and queues,
// on 100 nodes whose GPUs are all taken. While their reasons and their demand are being written, an urgent pod
// comes every quarter of a second. Then the GPUs are freed, and a Job must be resumed for each node.
// The mock is in the same process, so its time and memory are in the figures. No controller runs.
func BenchmarkManagedJobs(b *testing.B) {
	defer watchMemory(b)()
	for b.Loop() {
		ctx, stop := context.WithTimeout(b.Context(), 10*time.Minute)
		p := &pipeline{b: b, ctx: ctx, cluster: mockcluster.New(mockcluster.Options{}), stopped: make(chan error, 1)}
		p.addManagedJobs()
		began := time.Now()
		p.start()
		p.await("the first reason", func() bool { return p.cluster.Requests()["create events"] > 0 })
		b.ReportMetric(time.Since(began).Seconds(), "start-s")

		waits := p.timeUrgentPods()
		b.ReportMetric(float64(waits[len(waits)/2].Milliseconds()), "urgent-median-ms")
		b.ReportMetric(float64(slices.Max(waits).Milliseconds()), "urgent-max-ms")
		p.checkOnlyDemandWasMade(len(waits))

		began = time.Now()
		for i := range managedNodes {
			p.must(mockcluster.Delete[v1.Pod](p.cluster, "default", fmt.Sprint("old-", i)))
		}
		p.await("the resumptions", func() bool { return p.cluster.Requests()["patch jobs"] >= managedNodes })
		b.ReportMetric(float64(time.Since(began).Milliseconds()), "resume-ms")

		faults, err := scheduler.Inspect(ctx, p.scheduler, (*core.Engine).Audit)
		stop()
		p.must(errors.Join(err, faults, <-p.stopped))
		if resumed := p.cluster.Requests()["patch jobs"]; resumed != managedNodes {
			b.Fatalf("%d Jobs were resumed on %d nodes", resumed, managedNodes)
		}
	}
}

func podAsking(gpus int) v1.PodSpec {
	limits := v1.ResourceList{v1.ResourceCPU: resource.MustParse("1"), "nvidia.com/gpu": *resource.NewQuantity(int64(gpus), resource.DecimalSI)}
	return v1.PodSpec{
		SchedulerName: "allot", RestartPolicy: v1.RestartPolicyNever,
		Containers: []v1.Container{{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Limits: limits}}},
	}
}

// addManagedJobs configures nothing, so each namespace has its own queue.
func (p *pipeline) addManagedJobs() {
	for i := range managedNodes {
		n := newNode(i)
		n.Status.Allocatable["nvidia.com/gpu"] = *resource.NewQuantity(managedWidth, resource.DecimalSI)
		old := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("old-", i)}, Spec: podAsking(managedWidth)}
		old.Spec.NodeName = n.Name
		p.must(p.cluster.Add(n, old))
	}
	for i := range managedTeams {
		p.must(p.cluster.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i)}}))
	}
	for i := range managedJobs {
		name := fmt.Sprint("train-", i)
		uid := fmt.Sprintf("%036d", i)
		// The API server adds these to every Job's template.
		labels := map[string]string{batchv1.JobNameLabel: name, "job-name": name, batchv1.ControllerUidLabel: uid, "controller-uid": uid}
		p.must(p.cluster.Add(&batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint("team-", i%managedTeams), Name: name, Labels: map[string]string{kubeworkload.ManagedKey: "true"}},
			Spec: batchv1.JobSpec{
				Suspend: new(true), Parallelism: new(int32(managedWidth)), Completions: new(int32(managedWidth)),
				Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podAsking(1)},
			},
		}))
	}
}

// timeUrgentPods adds them until all demand is shown. It returns how long each took from its creation to its Binding, the shortest first.
func (p *pipeline) timeUrgentPods() []time.Duration {
	var boundAt sync.Map
	defer p.cluster.Observe(func(change mockcluster.PodChange) {
		if change.Milestone == mockcluster.Bound {
			boundAt.Store(change.Name, time.Now())
		}
	})()
	var waits []time.Duration
	for i := 0; i < leastUrgent || p.cluster.Requests()["patch pods/status"] < leastDemand; i++ {
		p.must(p.ctx.Err())
		pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "team-0", Name: fmt.Sprint("urgent-", i)}, Spec: podAsking(0)}
		pod.Spec.Priority = new(int32(1000))
		created := time.Now()
		p.must(p.cluster.Add(pod))
		p.await("an urgent pod's Binding", func() bool {
			at, bound := boundAt.Load(pod.Name)
			if bound {
				waits = append(waits, at.(time.Time).Sub(created))
			}
			return bound
		})
		time.Sleep(time.Second / 4)
	}
	slices.Sort(waits)
	return waits
}

func (p *pipeline) checkOnlyDemandWasMade(urgent int) {
	demand := 0
	pods := mockcluster.List[v1.Pod](p.cluster, "")
	for _, pod := range pods {
		if translate.IsDemand(pod) {
			demand++
		}
	}
	if others := len(pods) - demand; demand > mostDemand || others != managedNodes+urgent {
		p.b.Fatalf("there are %d demand pods, and %d others", demand, others)
	}
	p.b.ReportMetric(float64(demand), "demand-pods")
}
