package translate

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Nominee returns another scheduler's pod that waits for the node in its
// status.nominatedNodeName, which that scheduler is clearing. For any other pod it returns nil.
func (t *Translator) Nominee(pod *v1.Pod) *ledger.PodSpec {
	if pod.Status.NominatedNodeName == "" || pod.Spec.NodeName != "" || slices.Contains(t.names, pod.Spec.SchedulerName) {
		return nil
	}
	if pod.DeletionTimestamp != nil || pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed {
		return nil
	}
	request, err := t.request(pod)
	if err != nil {
		return nil // No node has room for it.
	}
	return &ledger.PodSpec{
		UID: string(pod.UID), Namespace: pod.Namespace, Name: pod.Name, Created: pod.CreationTimestamp.UnixMicro(),
		Priority: ptr.Deref(pod.Spec.Priority, 0), Request: request, Foreign: true, Ref: pod,
	}
}
