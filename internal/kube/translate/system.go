package translate

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// System names the namespaces that are the administrator's, beside kube-system.
// Any tenant can name a critical class or make a DaemonSet, so only here do they count.
type System struct {
	// Own is allot's namespace, in which the critical classes count.
	Own string
	// DaemonSets are the namespaces whose DaemonSets evict at will and enter every pool.
	DaemonSets []string
}

// SetSystem must be called before the first pod.
func (t *Translator) SetSystem(system System) { t.system = system }

// TrustsDaemonSets reports whether a namespace's DaemonSets are the administrator's.
func (s *System) TrustsDaemonSets(namespace string) bool {
	return namespace == metav1.NamespaceSystem || slices.Contains(s.DaemonSets, namespace)
}

func (s *System) isCritical(pod *v1.Pod) bool {
	class := pod.Spec.PriorityClassName
	return (class == "system-cluster-critical" || class == "system-node-critical") &&
		(pod.Namespace == metav1.NamespaceSystem || pod.Namespace == s.Own)
}

// IsDaemon reports whether a pod is a DaemonSet's, made for one node.
func IsDaemon(pod *v1.Pod) bool { return ownedBy(pod, "DaemonSet") && Pinned(pod) != "" }
