package watch

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// trim drops what scheduling never reads, before an object is cached. It takes
// away named things rather than keeping named things, so that a field which a
// newer plugin reads is still there. Objects that plugins write back whole keep
// everything but their managed fields, which the API server then leaves alone.
func trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	switch object := object.(type) {
	case *v1.Pod:
		trimPod(object)
	case *v1.Node:
		object.Status.Images, object.Status.VolumesInUse, object.Status.Conditions = nil, nil, nil
		object.Status.Capacity, object.Status.Addresses = nil, nil
	}
	return object, nil
}

func trimPod(pod *v1.Pod) {
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, "allot.dev/") && !strings.Contains(key, "yunikorn.apache.org/")
	})
	if len(pod.Annotations) == 0 {
		pod.Annotations = nil
	}
	spec, status := &pod.Spec, &pod.Status
	spec.EphemeralContainers, spec.ImagePullSecrets, spec.HostAliases, spec.DNSConfig = nil, nil, nil, nil
	for _, containers := range [][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			c.Command, c.Args, c.Env, c.EnvFrom = nil, nil, nil, nil
			c.LivenessProbe, c.ReadinessProbe, c.StartupProbe, c.Lifecycle = nil, nil, nil, nil
			c.VolumeMounts = without(c.VolumeMounts, func(m v1.VolumeMount) bool { return len(m.BindMountOptions) == 0 })
		}
	}
	spec.Volumes = without(spec.Volumes, func(v v1.Volume) bool {
		return v.Projected != nil || v.ConfigMap != nil || v.Secret != nil || v.DownwardAPI != nil
	})
	status.Conditions = without(status.Conditions, func(c v1.PodCondition) bool {
		return c.Type != v1.PodResizePending && (c.Type != v1.PodScheduled || c.Status == v1.ConditionTrue)
	})
	for _, statuses := range [][]v1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i, s := range statuses {
			statuses[i] = v1.ContainerStatus{Name: s.Name, AllocatedResources: s.AllocatedResources, Resources: s.Resources}
		}
	}
	status.EphemeralContainerStatuses, status.PodIPs, status.HostIPs = nil, nil, nil
}

// without is slices.DeleteFunc that lets go of the array when nothing is left.
func without[T any](items []T, drop func(T) bool) []T {
	if items = slices.DeleteFunc(items, drop); len(items) == 0 {
		return nil
	}
	return items
}
