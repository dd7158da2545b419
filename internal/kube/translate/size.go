package translate

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/allot-scheduler/allot/internal/resource"
)

// maxResources is the most resources that one pod may ask for.
const maxResources = 100

// request is a pod's size as the kubelet counts it, resizes under way
// included. With an error it is still the size to count a running pod at.
func (t *Translator) request(pod *v1.Pod) (resource.List, error) {
	spec := &pod.Spec
	status := &pod.Status
	reported := len(status.ContainerStatuses) > 0 || len(status.InitContainerStatuses) > 0 || status.Resources != nil
	if reported || spec.Resources != nil || spec.Overhead != nil || len(spec.Containers) == 0 {
		return sumRequests(pod, reported)
	}
	key := containers{first: &spec.Containers[0], count: len(spec.Containers), initCount: len(spec.InitContainers)}
	if len(spec.InitContainers) > 0 {
		key.firstInit = &spec.InitContainers[0]
	}
	return t.sizes.get(key, func() (resource.List, error) { return sumRequests(pod, false) })
}

// containers identifies a pod's containers by where they are in memory. The watch
// usually gives like pods the same slices, so their size is summed once. A pod
// with slices of its own only misses the memo, and gets the same size.
type containers struct {
	first, firstInit *v1.Container
	count, initCount int
}

func sumRequests(pod *v1.Pod, reported bool) (resource.List, error) {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: reported, InPlacePodLevelResourcesVerticalScalingEnabled: true,
	})
	return sizeOf(requests, 1)
}

// sizeOf is what some pods ask for together.
func sizeOf(requests v1.ResourceList, pods int) (resource.List, error) {
	delete(requests, v1.ResourcePods)
	list := append(amounts(requests, 1), resource.Amount{Name: resource.PodsName, Value: int64(pods)})
	list.Sort()
	if len(list) > maxResources {
		return list, fmt.Errorf("it asks for %d kinds of resource, and the most is %d", len(list), maxResources)
	}
	for _, amount := range list {
		if amount.Value > resource.Largest {
			return list, fmt.Errorf("it asks for more %s than any machine has (the most is %s)", amount.Name, resource.Format(amount.Name, resource.Largest))
		}
	}
	return list, nil
}

// amounts converts the positive quantities of a list, in no order, with room for some more.
func amounts(quantities v1.ResourceList, spare int) resource.List {
	list := make(resource.List, 0, len(quantities)+spare)
	for name, quantity := range quantities {
		if amount := amountOf(name, &quantity); amount.Value > 0 {
			list = append(list, amount)
		}
	}
	return list
}

// amountOf saturates where Quantity's own conversion would wrap around.
func amountOf(name v1.ResourceName, quantity *apiresource.Quantity) resource.Amount {
	amount := resource.Amount{Name: resource.Canonical(string(name)), Value: resource.Unlimited}
	scale := apiresource.Scale(0)
	safe := 9e18
	if name == v1.ResourceCPU {
		amount.Name = resource.VCoreName
	}
	if resource.Unit(amount.Name) > 1 {
		scale = apiresource.Milli
		safe = 9e15
	}
	if quantity.AsApproximateFloat64() < safe {
		amount.Value = quantity.ScaledValue(scale)
	}
	return amount
}

// hugeExponent would cost ParseQuantity time and memory out of all proportion.
var hugeExponent = regexp.MustCompile(`[eE][-+]?[0-9]{3}`)

func readQuantity(name, text string) (apiresource.Quantity, error) {
	text = strings.TrimSpace(text)
	if len(text) > 64 || hugeExponent.MatchString(text) {
		return apiresource.Quantity{}, fmt.Errorf("%.100s is out of range", name)
	}
	quantity, err := apiresource.ParseQuantity(text)
	if err != nil || quantity.Sign() < 0 {
		return quantity, fmt.Errorf("%.100s is %q, which is not a quantity of 0 or more", name, text)
	}
	return quantity, nil
}

// kubernetesName returns the name of a resource that an annotation lists. There, cpu, vcore and memory may be in any case.
func kubernetesName(written string) v1.ResourceName {
	written = strings.TrimSpace(written)
	switch strings.ToLower(written) {
	case string(v1.ResourceCPU), resource.VCoreName:
		return v1.ResourceCPU
	case resource.MemoryName:
		return v1.ResourceMemory
	}
	return v1.ResourceName(written)
}

// quantities is a map of resources in JSON, whose values are strings or numbers.
type quantities map[string]json.RawMessage

func (q quantities) read() (v1.ResourceList, error) {
	if len(q) >= maxResources {
		return nil, fmt.Errorf("it names %d resources, and the most is %d", len(q), maxResources-1)
	}
	list := v1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(q)) {
		quantity, err := readQuantity(name, strings.Trim(string(q[name]), `"`))
		if err != nil {
			return nil, err
		}
		key := kubernetesName(name)
		if _, twice := list[key]; twice {
			return nil, fmt.Errorf("it names %.100s twice", key)
		}
		list[key] = quantity
	}
	return list, nil
}
