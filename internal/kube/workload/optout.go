package workload

import "strings"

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
