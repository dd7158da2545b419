package constraints

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
)

// confinement is the domains that a pod must stay within.
type confinement struct {
	*topology
	within []int32
}

var awayFromVolume = refusalOf(names.VolumeBinding, string(volumebinding.ErrReasonNodeConflict))

func (f confinement) excludes(n *nodeInfo) bool {
	return !slices.Contains(f.within, f.domain[n.position])
}

// confinements returns where a pod's bound volumes are, so that other nodes are
// refused without a call of the plugins. Those still judge the nodes within.
func (c *Constraints) confinements(claims []claim) []confinement {
	var all []confinement
	for _, name := range claims {
		terms := c.volumeAffinity(name)
		if len(terms) == 0 {
			continue
		}
		for _, r := range terms[0].MatchExpressions {
			if values, confines := valuesAllowed(terms, r.Key); confines {
				f := confinement{topology: c.census.topologyOf(r.Key)}
				for _, value := range values {
					if domain, ok := f.values[value]; ok {
						f.within = append(f.within, domain)
					}
				}
				all = append(all, f)
			}
		}
	}
	return all
}

// volumeAffinity returns the terms of a bound claim's volume, of which one must hold.
func (c *Constraints) volumeAffinity(name claim) []v1.NodeSelectorTerm {
	if name.devices {
		return nil
	}
	bound, err := c.volumeClaims.PersistentVolumeClaims(name.namespace).Get(name.name)
	if err != nil || !metav1.HasAnnotation(bound.ObjectMeta, volume.AnnBindCompleted) {
		return nil
	}
	pv, err := c.volumes.Get(bound.Spec.VolumeName)
	// The plugin rewrites the affinity of some older kinds of volume.
	if err != nil || pv.Spec.CSI == nil && pv.Spec.Local == nil && pv.Spec.HostPath == nil ||
		pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
		return nil
	}
	return pv.Spec.NodeAffinity.Required.NodeSelectorTerms
}

// valuesAllowed returns the values of a label that some terms leave, if each of them lists some.
func valuesAllowed(terms []v1.NodeSelectorTerm, key string) (values []string, confines bool) {
	for _, term := range terms {
		at := slices.IndexFunc(term.MatchExpressions, func(r v1.NodeSelectorRequirement) bool { return r.Key == key && r.Operator == v1.NodeSelectorOpIn })
		if at < 0 {
			return nil, false
		}
		values = append(values, term.MatchExpressions[at].Values...)
	}
	return values, true
}
