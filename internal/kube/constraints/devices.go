package constraints

import (
	"slices"

	resourceapi "k8s.io/api/resource/v1"
)

// deviceClasses are the extended resources that devices stand behind.
type deviceClasses struct {
	byClass map[string][]string
	names   []string // sorted
	changed bool
}

func (d *deviceClasses) set(class *resourceapi.DeviceClass, exists bool) {
	delete(d.byClass, class.Name)
	if exists {
		d.byClass[class.Name] = []string{resourceapi.ResourceDeviceClassPrefix + class.Name}
		if name := class.Spec.ExtendedResourceName; name != nil {
			d.byClass[class.Name] = append(d.byClass[class.Name], *name)
		}
	}
	var names []string
	for _, some := range d.byClass {
		names = append(names, some...)
	}
	slices.Sort(names)
	if names = slices.Compact(names); !slices.Equal(names, d.names) {
		d.names, d.changed = names, true
	}
}

// DeviceResources lists the resources that a node may supply through devices
// without counting them as allocatable.
func (c *Constraints) DeviceResources() []string { return c.devices.names }
