package bench

import (
	"fmt"
	"strconv"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	gpuNodes, gpusOfNode = 2000, 8
	gpuPods, claimPods   = 30_000, 10_000
	gpuName, gpuDriver   = "nvidia.com/gpu", "gpu.nvidia.com"
)

// shareOf is the thousandths of a GPU that a pod asks for. It goes by the pod's application, and the pods together fill 84% of the GPUs.
func shareOf(pod int) int64 { return [...]int64{125, 250, 375, 500, 1000}[pod%drainApplications%5] }

// BenchmarkEnginePacking is BenchmarkEngineDrain with 30,000 pods that each ask for a fraction of a GPU, on 2,000 nodes of 8.
func BenchmarkEnginePacking(b *testing.B) {
	var events []core.Event
	for i := range gpuNodes {
		spec := translate.Node(newNode(i))
		spec.Capacity.Add(resource.List{{Name: gpuName, Value: resource.Whole}}, gpusOfNode)
		spec.Devices.Resource = gpuName
		for device := range gpusOfNode {
			spec.Devices.Names = append(spec.Devices.Names, strconv.Itoa(device))
		}
		events = append(events, core.NodeSet{Node: spec})
	}
	requests := map[string]resource.List{}
	events = append(events, newWorkload(drainApplications).podEvents(gpuPods, func(i int, spec *ledger.PodSpec) {
		request := resource.List{{Name: gpuName, Value: shareOf(i)}}
		request.Add(spec.Request, 1)
		spec.Request = share(requests, request.String(), request)
	})...)
	timeDrain(b, loadQueues(b, plainTree.text()), events, gpuPods)
	b.ReportMetric(float64(len(requests)), "shapes")
}

// BenchmarkPipelineClaims is BenchmarkPipeline with 10,000 such pods on those nodes. Each pod has a claim of its own, which takes two more writes.
func BenchmarkPipelineClaims(b *testing.B) {
	withSlice := func(i int, n *v1.Node) []mockcluster.Object {
		objects := []mockcluster.Object{sliceOf(n.Name)}
		if i == 0 {
			class := &resourceapi.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: gpuDriver}}
			class.Spec.Selectors = []resourceapi.DeviceSelector{{CEL: &resourceapi.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", gpuDriver)}}}
			objects = append(objects, class)
		}
		return objects
	}
	timePipeline(b, flood{pods: claimPods, nodes: gpuNodes, node: withSlice}, func(p *pipeline) {
		p.startAndFlood(func() {
			w := newWorkload(drainApplications)
			for i := range claimPods {
				pod := w.pod(i)
				pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimName: &pod.Name}}
				p.must(p.cluster.Add(claimOf(pod, shareOf(i)), pod))
			}
		})
	})
}

const gpuMemory = 80 << 30

func sliceOf(node string) *resourceapi.ResourceSlice {
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: resourceapi.ResourceSliceSpec{
		Driver: gpuDriver, NodeName: &node, Pool: resourceapi.ResourcePool{Name: node, ResourceSliceCount: 1},
	}}
	for i := range gpusOfNode {
		slice.Spec.Devices = append(slice.Spec.Devices, resourceapi.Device{
			Name: fmt.Sprint("gpu-", i), AllowMultipleAllocations: new(true),
			Capacity: map[resourceapi.QualifiedName]resourceapi.DeviceCapacity{"memory": {Value: *apiresource.NewQuantity(gpuMemory, apiresource.BinarySI)}},
		})
	}
	return slice
}

func claimOf(pod *v1.Pod, thousandths int64) *resourceapi.ResourceClaim {
	memory := apiresource.NewQuantity(gpuMemory*thousandths/resource.Whole, apiresource.BinarySI)
	claim := &resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	claim.Spec.Devices.Requests = []resourceapi.DeviceRequest{{Name: "gpu", Exactly: &resourceapi.ExactDeviceRequest{
		DeviceClassName: gpuDriver, AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: 1,
		Capacity: &resourceapi.CapacityRequirements{Requests: map[resourceapi.QualifiedName]apiresource.Quantity{"memory": *memory}},
	}}}
	return claim
}
