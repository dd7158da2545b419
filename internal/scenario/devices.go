package scenario

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// gpuDriver is the name of NVIDIA's driver, and of its device class.
const gpuDriver = "gpu.nvidia.com"

// GPUs are those that a node publishes in a ResourceSlice.
type GPUs struct {
	Count  int
	Memory *resource.Quantity // of each; 80Gi if nil
	Shared bool
}

// Claim gives each pod a claim of its own: Count whole GPUs, or Memory of each. Or else it has the given Requests.
type Claim struct {
	Count    int64
	Memory   *resource.Quantity
	Requests []resourceapi.DeviceRequest
}

func (p *player) publishGPUs(ctx context.Context, node string, gpus *GPUs) error {
	class := &resourceapi.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: gpuDriver}}
	class.Spec.Selectors = []resourceapi.DeviceSelector{{CEL: &resourceapi.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", gpuDriver)}}}
	class.Spec.ExtendedResourceName = new("nvidia.com/gpu") // A server without the gate DRAExtendedResource drops it.
	if err := orExists(p.client.ResourceV1().DeviceClasses().Create(ctx, class, metav1.CreateOptions{})); err != nil {
		return err
	}
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: resourceapi.ResourceSliceSpec{
		Driver: gpuDriver, NodeName: &node, Pool: resourceapi.ResourcePool{Name: node, ResourceSliceCount: 1},
	}}
	memory := cmp.Or(gpus.Memory, new(resource.MustParse("80Gi")))
	for i := range gpus.Count {
		device := resourceapi.Device{
			Name:       "gpu-" + strconv.Itoa(i),
			Attributes: map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{"index": {IntValue: new(int64(i))}},
			Capacity:   map[resourceapi.QualifiedName]resourceapi.DeviceCapacity{"memory": {Value: *memory}},
		}
		if gpus.Shared {
			device.AllowMultipleAllocations = new(true)
		}
		slice.Spec.Devices = append(slice.Spec.Devices, device)
	}
	_, err := p.client.ResourceV1().ResourceSlices().Create(ctx, slice, metav1.CreateOptions{})
	return err
}

func (p *player) addClaimTemplate(ctx context.Context, set *PodSet) error {
	template := &resourceapi.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Name: set.Name}}
	template.Spec.Spec.Devices.Requests = set.Claim.Requests
	if set.Claim.Requests == nil {
		request := &resourceapi.ExactDeviceRequest{DeviceClassName: gpuDriver, AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: max(set.Claim.Count, 1)}
		if set.Claim.Memory != nil {
			request.Capacity = &resourceapi.CapacityRequirements{Requests: map[resourceapi.QualifiedName]resource.Quantity{"memory": *set.Claim.Memory}}
		}
		template.Spec.Spec.Devices.Requests = []resourceapi.DeviceRequest{{Name: "gpu", Exactly: request}}
	}
	return orExists(p.client.ResourceV1().ResourceClaimTemplates(set.namespace()).Create(ctx, template, metav1.CreateOptions{}))
}
