package translate

import v1 "k8s.io/api/core/v1"

// YuniKornComponent is the label component on the pod of YuniKorn's scheduler.
const YuniKornComponent = "yunikorn-scheduler"

// IsPlaceholder reports whether YuniKorn made a pod to keep room for a gang.
func IsPlaceholder(pod *v1.Pod) bool {
	a := pod.Annotations
	return a["internal."+yunikorn+"placeholder"] == "true" || a[yunikorn+"placeholder"] == "true" ||
		a[yunikorn+"task-group-name"] != "" && pod.Labels["placeholder"] == "true"
}
