package workload

import v1 "k8s.io/api/core/v1"

// UntrackedKey is the annotation on a pod whose tracking finalizer allot has taken off, in order to evict
// it. Its value is the pod's UID, so that a copy in a template or on another pod means nothing.
const UntrackedKey = "allot.dev/untracked"

// Untracked reports that a pod's Job does not count its end, although it has not been evicted.
func Untracked(pod *v1.Pod) bool {
	uid, marked := pod.Annotations[UntrackedKey]
	return marked && uid == string(pod.UID) && pod.DeletionTimestamp == nil
}

// Succeeded reports that a pod has done its work. One that exits with 0 when it is told to stop has not.
func Succeeded(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodSucceeded && pod.DeletionTimestamp == nil
}

// Failed reports whether a pod has failed by itself. One that is deleted while it runs is often failed by its kubelet on the way out.
func Failed(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodFailed && pod.DeletionTimestamp == nil
}
