package translate

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// requiredTerms returns a pod's required node affinity, of which a node must match one term.
func requiredTerms(pod *v1.Pod) []v1.NodeSelectorTerm {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}

func demandsOneValue(r v1.NodeSelectorRequirement) bool {
	return r.Operator == v1.NodeSelectorOpIn && len(r.Values) == 1
}

// Pinned returns the one node that a pod's affinity allows by name, as a DaemonSet writes it.
func Pinned(pod *v1.Pod) string {
	pinned := ""
	for _, term := range requiredTerms(pod) {
		at := slices.IndexFunc(term.MatchFields, func(r v1.NodeSelectorRequirement) bool {
			return r.Key == metav1.ObjectNameField && demandsOneValue(r)
		})
		if at < 0 || pinned != "" && pinned != term.MatchFields[at].Values[0] {
			return ""
		}
		pinned = term.MatchFields[at].Values[0]
	}
	return pinned
}

// selector returns the labels that every node which suits a pod must have.
func selector(pod *v1.Pod) map[string]string {
	terms := requiredTerms(pod)
	if len(terms) != 1 {
		return pod.Spec.NodeSelector
	}
	labels := map[string]string{}
	for _, r := range terms[0].MatchExpressions {
		if demandsOneValue(r) {
			labels[r.Key] = r.Values[0]
		}
	}
	maps.Copy(labels, pod.Spec.NodeSelector)
	return labels
}

// near returns the topology keys of a pod's first few required affinities to other pods.
func near(pod *v1.Pod) (keys []string) {
	const most = 4
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		terms := a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		for _, term := range terms[:min(len(terms), most)] {
			keys = append(keys, term.TopologyKey)
		}
	}
	return keys
}
