package constraints

import (
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"

	"github.com/allot-scheduler/allot/internal/resource"
)

// A search for devices runs on the engine's goroutine, and a claim can make it very
// long. So it is limited to deviceSearch on one node, and longestTrial on all. After
// a long search, the namespace gets no other for restFactor times as long.
const (
	deviceSearch = time.Second
	longestTrial = 10 * time.Second
	restFactor   = 30
)

// deviceClasses are the extended resources that DeviceClasses supply.
type deviceClasses struct {
	byClass   map[string][]string
	names     []string // sorted
	changed   bool
	restUntil map[string]time.Time // by namespace
}

func (d *deviceClasses) supply(request resource.List) bool {
	return slices.ContainsFunc(request, func(a resource.Amount) bool { return slices.Contains(d.names, a.Name) })
}

func (d *deviceClasses) rest(namespace string, searched time.Duration) {
	maps.DeleteFunc(d.restUntil, func(_ string, until time.Time) bool { return time.Now().After(until) })
	d.restUntil[namespace] = time.Now().Add(restFactor * searched)
}

// resting reports whether a pod needs a search that its namespace may not have now.
func (d *deviceClasses) resting(pod *v1.Pod, request resource.List) bool {
	until, ok := d.restUntil[pod.Namespace]
	return ok && time.Now().Before(until) && (len(pod.Spec.ResourceClaims) > 0 || d.supply(request))
}

func (d *deviceClasses) set(class *resourceapi.DeviceClass, exists bool) {
	delete(d.byClass, class.Name)
	if exists {
		d.byClass[class.Name] = []string{resource.OfClass(class.Name)}
		if name := class.Spec.ExtendedResourceName; name != nil {
			d.byClass[class.Name] = append(d.byClass[class.Name], *name)
		}
	}
	var names []string
	for _, some := range d.byClass {
		names = append(names, some...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if !slices.Equal(names, d.names) {
		d.names = names
		d.changed = true
	}
}

// DeviceResources lists the resources that a node may supply through devices
// without counting them as allocatable.
func (c *Constraints) DeviceResources() []string { return c.devices.names }
