package translate

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// mostTerms bounds the node affinity that is made of the pools. Past it, a closed pool
// is excluded by its first label alone, which excludes some other nodes too.
const mostTerms = 64

// outside returns terms of which a node matches one unless it is in a closed pool.
// A node is in the first pool that selects it. Bit 1 of closed stands for the first pool.
func outside(pools []queue.PoolSpec, closed uint64) []v1.NodeSelectorTerm {
	var terms []v1.NodeSelectorTerm
	for i, pool := range slices.Backward(pools) {
		var matches v1.NodeSelectorTerm
		var differs []v1.NodeSelectorTerm
		for _, key := range slices.Sorted(maps.Keys(pool.Selector)) {
			label := v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{pool.Selector[key]}}
			matches.MatchExpressions = append(matches.MatchExpressions, label)
			label.Operator = v1.NodeSelectorOpNotIn
			differs = append(differs, v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{label}})
		}
		isClosed := closed&(2<<i) != 0
		switch {
		case isClosed && len(terms)*len(differs) > mostTerms:
			terms = both(terms, differs[:1])
		case isClosed:
			terms = both(terms, differs)
		case terms != nil:
			terms = append(terms, matches)
		}
	}
	return terms
}

// both returns the terms that a node matches if it matches one of each list. An empty list asks nothing.
func both(first, second []v1.NodeSelectorTerm) []v1.NodeSelectorTerm {
	if len(first) == 0 || len(second) == 0 {
		return slices.Concat(first, second)
	}
	var terms []v1.NodeSelectorTerm
	for _, a := range first {
		for _, b := range second {
			terms = append(terms, v1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions),
				MatchFields:      slices.Concat(a.MatchFields, b.MatchFields),
			})
		}
	}
	return terms
}

// require narrows a pod's node affinity, which must be its own copy, to some terms.
func require(pod *v1.Pod, terms []v1.NodeSelectorTerm) {
	if len(terms) == 0 {
		return
	}
	required := &v1.NodeSelector{NodeSelectorTerms: both(requiredTerms(pod), terms)}
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &v1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &v1.NodeAffinity{}
	}
	pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = required
}
