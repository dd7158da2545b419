package demo

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// gpuDriver is the name of the driver and of its class.
const gpuDriver = "gpu.nvidia.com"

// sharedGPUs returns the class and the slice for a node with two GPUs of 80Gi, which claims may share.
func sharedGPUs(node string) []mockcluster.Object {
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: resourceapi.ResourceSliceSpec{
		Driver: gpuDriver, NodeName: &node, Pool: resourceapi.ResourcePool{Name: node, ResourceSliceCount: 1},
	}}
	for i := range 2 {
		slice.Spec.Devices = append(slice.Spec.Devices, resourceapi.Device{
			Name: fmt.Sprint("gpu-", i), AllowMultipleAllocations: new(true),
			Capacity: map[resourceapi.QualifiedName]resourceapi.DeviceCapacity{"memory": {Value: apiresource.MustParse("80Gi")}},
		})
	}
	return []mockcluster.Object{&resourceapi.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: gpuDriver}}, slice}
}

// claimFor gives a pod a claim of its own name, for some of a GPU's memory.
func claimFor(pod *v1.Pod, memory string) *resourceapi.ResourceClaim {
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimName: new(pod.Name)}}
	claim := &resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	claim.Spec.Devices.Requests = []resourceapi.DeviceRequest{{Name: "gpu", Exactly: &resourceapi.ExactDeviceRequest{
		DeviceClassName: gpuDriver, AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: 1,
		Capacity: &resourceapi.CapacityRequirements{Requests: map[resourceapi.QualifiedName]apiresource.Quantity{"memory": apiresource.MustParse(memory)}},
	}}}
	return claim
}

// releaseClaims deletes the claims whose pods have gone, as Kubernetes would.
func (d *Demo) releaseClaims() error {
	var errs []error
	for _, claim := range mockcluster.List[resourceapi.ResourceClaim](d.cluster, "") {
		if _, err := mockcluster.Get[v1.Pod](d.cluster, claim.Namespace, claim.Name); apierrors.IsNotFound(err) {
			errs = append(errs, mockcluster.Delete[resourceapi.ResourceClaim](d.cluster, claim.Namespace, claim.Name))
		}
	}
	return errors.Join(errs...)
}
