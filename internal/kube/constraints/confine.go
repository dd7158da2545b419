package constraints

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"

	"github.com/allot-scheduler/allot/internal/core/place"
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

// fewDomains limits the values of a region. With more, it is seldom the same for two pods.
const fewDomains = 16

// Region implements place.Trial. It is the smallest that any one rule or volume leaves.
func (t *Trial) Region() place.Region {
	if !t.only.AllNodes() && len(t.only.NodeNames) == 1 {
		return place.Region{Node: t.only.NodeNames.UnsortedList()[0]}
	}
	var region place.Region
	fewest := len(t.c.snapshot.list)
	for _, f := range t.confinements() {
		nodes := 0
		values := make([]string, len(f.within))
		for i, number := range f.within {
			nodes = nodes + f.about[number].nodes
			values[i] = f.about[number].value
		}
		switch {
		case nodes == 1:
			return place.Region{Node: f.about[f.within[0]].first}
		case nodes < fewest && len(values) <= fewDomains:
			slices.Sort(values)
			region = place.Region{Label: f.key, Values: values}
			fewest = nodes
		}
	}
	return region
}

func (t *Trial) confinements() []confinement {
	return slices.Concat(t.confined, t.rules.confinements())
}

// confinements returns the domains that each spread or affinity still allows, for
// those rules that allow only a few.
func (r *rules) confinements() []confinement {
	var all []confinement
	for i := range r.spreads {
		if s := &r.spreads[i]; len(s.about) <= fewDomains {
			f := confinement{topology: s.topology}
			for _, number := range s.values {
				if int(s.counts[number]) <= s.most() {
					f.within = append(f.within, number)
				}
			}
			all = append(all, f)
		}
	}
	for _, t := range r.near {
		if len(t.counts) <= fewDomains && !r.first() {
			all = append(all, confinement{t.topology, slices.Collect(maps.Keys(t.counts))})
		}
	}
	return all
}

// volumeConfinements returns where the volumes of a pod's claims are, so that other nodes are
// refused without a call of the plugins. Those still judge the nodes within.
func (c *Constraints) volumeConfinements(claims []claim) []confinement {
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

// volumeAffinity returns the terms of the volume that a claim has, of which a node must match one.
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

// valuesAllowed returns the values of a label that node selector terms allow. They
// confine the pod only if every term lists values for that label.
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
