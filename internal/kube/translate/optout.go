package translate

import (
	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// copyOptOuts gives a pod the opt-outs of another.
func copyOptOuts(to, from *v1.Pod) {
	for key, value := range from.Labels {
		if workload.IsOptOut(key, value) {
			to.Labels[key] = value
		}
	}
	for key, value := range from.Annotations {
		if workload.IsOptOut(key, value) {
			to.Annotations[key] = value
		}
	}
}
