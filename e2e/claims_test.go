//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

const claimNodes, claimPods, gpuDriver = 500, 3000, "gpu.nvidia.com"

// BenchmarkClaims has each scheduler place 3,000 pods with a claim for one GPU each, on 500 nodes of 8.
// The rate is from the first Binding to the last. It needs kube-scheduler in KUBEBUILDER_ASSETS.
func BenchmarkClaims(b *testing.B) {
	allot := BuildAllot(b)
	b.Run("allot", func(b *testing.B) {
		timeClaims(b, "allot", func(c *Cluster) (*Process, error) {
			return c.Start(allot, "run", "--namespace", "default", "--listen", loopback+":0", "--leader-elect=false")
		})
	})
	b.Run("kube-scheduler", func(b *testing.B) {
		timeClaims(b, v1.DefaultSchedulerName, func(c *Cluster) (*Process, error) {
			return c.Start(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-scheduler"), "--kubeconfig="+c.Kubeconfig,
				"--leader-elect=false", "--secure-port=0", "--kube-api-qps=10000", "--kube-api-burst=10000")
		})
	})
}

func timeClaims(b *testing.B, scheduler string, start func(*Cluster) (*Process, error)) {
	var took time.Duration
	for b.Loop() {
		cluster := StartCluster(b)
		addClaims(b, cluster, scheduler)
		listed := must(cluster.Client.CoreV1().Pods("default").List(b.Context(), metav1.ListOptions{Limit: 1}))(b)
		changes := must(watchtools.NewRetryWatcherWithContext(b.Context(), listed.ResourceVersion,
			cache.NewListWatchFromClient(cluster.Client.CoreV1().RESTClient(), "pods", "default", fields.Everything())))(b)
		process := must(start(cluster))(b)
		took += timeBindings(b, changes, process)
		changes.Stop()
		process.Kill()
		cluster.stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(claimPods*b.N)/took.Seconds(), "binds/s")
}

func timeBindings(b *testing.B, changes watch.Interface, scheduler *Process) time.Duration {
	var first time.Time
	bound := map[string]bool{}
	for len(bound) < claimPods {
		select {
		case <-scheduler.Done():
			b.Fatal("the scheduler ended")
		case <-time.After(time.Minute):
			b.Fatalf("the binds stopped after %d", len(bound))
		case event := <-changes.ResultChan():
			pod, ok := event.Object.(*v1.Pod)
			if !ok {
				b.Fatalf("the watch ended: %v", event.Object)
			}
			if pod.Spec.NodeName != "" {
				bound[pod.Name] = true
			}
		}
		if first.IsZero() && len(bound) > 0 {
			first = time.Now()
		}
	}
	return time.Since(first)
}

func addClaims(b *testing.B, cluster *Cluster, scheduler string) {
	ctx, create := b.Context(), metav1.CreateOptions{}
	core, devices := cluster.Client.CoreV1(), cluster.Client.ResourceV1()
	class := &resourceapi.DeviceClass{ObjectMeta: named(gpuDriver)}
	class.Spec.Selectors = []resourceapi.DeviceSelector{{CEL: &resourceapi.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", gpuDriver)}}}
	must(devices.DeviceClasses().Create(ctx, class, create))(b)
	var group errgroup.Group
	group.SetLimit(32)
	for i := range claimNodes {
		name := fmt.Sprint("node-", i)
		slice := &resourceapi.ResourceSlice{ObjectMeta: named(name), Spec: resourceapi.ResourceSliceSpec{
			Driver: gpuDriver, NodeName: &name, Pool: resourceapi.ResourcePool{Name: name, ResourceSliceCount: 1},
		}}
		for device := range 8 {
			slice.Spec.Devices = append(slice.Spec.Devices, resourceapi.Device{Name: fmt.Sprint("gpu-", device)})
		}
		group.Go(func() error { return errorOf(core.Nodes().Create(ctx, nodeOfCores(name, 16), create)) })
		group.Go(func() error { return errorOf(devices.ResourceSlices().Create(ctx, slice, create)) })
	}
	for i := range claimPods {
		pod := podOfOneCore(fmt.Sprint("pod-", i), map[string]string{"applicationId": fmt.Sprint("job-", i%floodApplications)})
		pod.Spec.SchedulerName = scheduler
		pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimName: &pod.Name}}
		claim := &resourceapi.ResourceClaim{ObjectMeta: named(pod.Name)}
		claim.Spec.Devices.Requests = []resourceapi.DeviceRequest{{Name: "gpu", Exactly: &resourceapi.ExactDeviceRequest{DeviceClassName: gpuDriver}}}
		group.Go(func() error { return errorOf(devices.ResourceClaims("default").Create(ctx, claim, create)) })
		group.Go(func() error { return errorOf(core.Pods("default").Create(ctx, pod, create)) })
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}
