package devices

import (
	"cmp"
	"maps"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/resource"
)

// knownClasses are those that the makers' drivers install for their GPUs.
var knownClasses = map[string]string{
	"gpu.nvidia.com":      "nvidia.com/gpu",
	"mig.nvidia.com":      "nvidia.com/gpu",
	"vfio.gpu.nvidia.com": "nvidia.com/gpu",
	"gpu.amd.com":         "amd.com/gpu",
	"gpu.intel.com":       "gpu.intel.com/i915",
}

// classes are the DeviceClasses. They implement structured.DeviceClassLister.
type classes struct {
	byName map[string]*resourceapi.DeviceClass
	mapped map[string]string // by the configuration
}

// resourceOf is what a class counts as, whether or not it exists.
func (c *classes) resourceOf(name string) string {
	var extended string
	if class := c.byName[name]; class != nil {
		extended = ptr.Deref(class.Spec.ExtendedResourceName, "")
	}
	return cmp.Or(extended, c.mapped[name], knownClasses[name], resource.OfClass(name))
}

// behind returns the resource that a container's request counts as, if Kubernetes serves that request from a class.
func (c *classes) behind(requested string) (counted string, ok bool) {
	for name, class := range c.byName {
		if requested == ptr.Deref(class.Spec.ExtendedResourceName, "") || requested == resource.OfClass(name) {
			return c.resourceOf(name), true
		}
	}
	return requested, false
}

func (c *classes) List() ([]*resourceapi.DeviceClass, error) {
	return slices.Collect(maps.Values(c.byName)), nil
}

func (c *classes) Get(name string) (*resourceapi.DeviceClass, error) {
	if class := c.byName[name]; class != nil {
		return class, nil
	}
	return nil, apierrors.NewNotFound(resourceapi.Resource("deviceclasses"), name)
}
