package translate

import (
	"strings"

	v1 "k8s.io/api/core/v1"
)

// IsOptOut reports whether a label or an annotation asks that nothing be injected into a pod, as
// sidecar.istio.io/inject: "false" does. It takes bytes too, so that the watch need copy nothing.
func IsOptOut[T string | []byte](key, value T) bool {
	switch string(value) {
	case "false", "False", "disabled", "off", "no", "none", "never":
	default:
		return false
	}
	switch name := strings.ToLower(string(key)); name {
	case "admission.datadoghq.com/enabled", "dapr.io/enabled", "istio.io/dataplane-mode":
		return true
	default:
		return strings.Contains(name, "inject") || strings.Contains(name, "sidecar")
	}
}

// copyOptOuts gives a pod the opt-outs of another.
func copyOptOuts(to, from *v1.Pod) {
	for key, value := range from.Labels {
		if IsOptOut(key, value) {
			to.Labels[key] = value
		}
	}
	for key, value := range from.Annotations {
		if IsOptOut(key, value) {
			to.Annotations[key] = value
		}
	}
}
