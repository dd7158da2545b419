package api

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// addGPUs publishes two GPUs for a node, of which a claim without a pod has the second.
func (r *rig) addGPUs(node string) {
	const driver = "gpu.nvidia.com"
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: resourceapi.ResourceSliceSpec{
		Driver: driver, NodeName: &node, Pool: resourceapi.ResourcePool{Name: node, ResourceSliceCount: 1},
		Devices: []resourceapi.Device{{Name: "gpu-0"}, {Name: "gpu-1"}},
	}}
	claim := &resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, Name: "kept"}}
	claim.Status.Allocation = &resourceapi.AllocationResult{Devices: resourceapi.DeviceAllocationResult{
		Results: []resourceapi.DeviceRequestAllocationResult{{Driver: driver, Pool: node, Device: "gpu-1"}},
	}}
	r.must(r.cluster.Add(&resourceapi.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: driver}}, slice, claim))
	time.Sleep(5 * time.Second)
}

func TestANodeShowsWhoHasEachDevice(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		r.addGPUs("n1")
		r.expect("admin", "/api/v1/nodes/n1", 200, `{"name":"gpu-0","resource":"nvidia.com/gpu","used":0,"users":[]}`)
		r.expect("admin", "/api/v1/nodes/n1", 200, `"used":1,"users":[{"namespace":"default","name":"kept","amount":1,"claim":true}]`)
		r.expect("admin", "/metrics", 200, `allot_gpus_free{pool="default",resource="nvidia.com/gpu"} 1`)
	})
}
