//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

const floodNodes, floodPods, floodApplications, urgentPods = 2000, 10_000, 100, 5

// BenchmarkUrgentPod submits five pods of a high priority, one at a time, while allot binds a backlog of 10,000.
// A wait runs from before the request that creates the pod until a watch shows it bound.
func BenchmarkUrgentPod(b *testing.B) {
	allot := BuildAllot(b)
	var waits []time.Duration
	for b.Loop() {
		cluster := StartCluster(b)
		addFlood(b, cluster)
		pods := cluster.Client.CoreV1().Pods("default")
		// A busy server ends a watch that falls behind.
		bound := must(watchtools.NewRetryWatcherWithContext(b.Context(), must(pods.List(b.Context(), metav1.ListOptions{Limit: 1}))(b).ResourceVersion,
			cache.NewListWatchFromClient(cluster.Client.CoreV1().RESTClient(), "pods", "default", fields.Everything())))(b)
		process := must(cluster.Start(allot, "run", "--namespace", "default", "--listen", loopback+":0", "--leader-elect=false"))(b)
		seen := map[string]bool{}
		await := func(done func() bool) {
			for !done() {
				select {
				case <-process.Done():
					b.Fatal("allot ended")
				case <-time.After(time.Minute):
					b.Fatalf("the binds stopped after %d", len(seen))
				case event, open := <-bound.ResultChan():
					if !open || event.Type == watch.Error {
						b.Fatalf("the watch ended: %v", event.Object)
					}
					if pod := event.Object.(*v1.Pod); pod.Spec.NodeName != "" {
						seen[pod.Name] = true
					}
				}
			}
		}
		for i := range urgentPods {
			await(func() bool { return len(seen) >= floodPods*(i+2)/10 })
			pod := podOfOneCore(fmt.Sprint("urgent-", i), map[string]string{"applicationId": fmt.Sprint("urgent-", i)})
			pod.Spec.PriorityClassName = "urgent"
			began := time.Now()
			must(pods.Create(b.Context(), pod, metav1.CreateOptions{}))(b)
			await(func() bool { return seen[pod.Name] })
			waits = append(waits, time.Since(began))
		}
		if len(seen) > floodPods*9/10 {
			b.Fatalf("%d pods were bound before the last urgent one, so it waited for the flood", len(seen))
		}
		bound.Stop()
		process.Kill()
		cluster.stop()
	}
	slices.Sort(waits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(waits[len(waits)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(waits[len(waits)-1].Milliseconds()), "longest-ms")
}

func addFlood(b *testing.B, cluster *Cluster) {
	ctx := b.Context()
	core := cluster.Client.CoreV1()
	must(cluster.Client.SchedulingV1().PriorityClasses().Create(ctx,
		&schedulingv1.PriorityClass{ObjectMeta: named("urgent"), Value: 1000}, metav1.CreateOptions{}))(b)
	var group errgroup.Group
	group.SetLimit(32)
	for i := range floodNodes {
		group.Go(func() error {
			return errorOf(core.Nodes().Create(ctx, nodeOfCores(fmt.Sprint("node-", i), 16), metav1.CreateOptions{}))
		})
	}
	for i := range floodPods {
		pod := podOfOneCore(fmt.Sprint("pod-", i), map[string]string{"applicationId": fmt.Sprint("flood-", i%floodApplications)})
		group.Go(func() error { return errorOf(core.Pods("default").Create(ctx, pod, metav1.CreateOptions{})) })
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}

func nodeOfCores(name string, cores int64) *v1.Node {
	room := v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(cores, resource.DecimalSI), v1.ResourcePods: resource.MustParse("110")}
	return &v1.Node{ObjectMeta: named(name), Status: v1.NodeStatus{Capacity: room, Allocatable: room}}
}

func podOfOneCore(name string, labels map[string]string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: v1.PodSpec{SchedulerName: "allot", Containers: []v1.Container{
			{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("1")}}},
		}},
	}
}
