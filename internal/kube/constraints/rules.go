package constraints

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unique"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// rules are a class's spread and pod affinity, over the tallies of the census.
// They stand in for the filters of PodTopologySpread and InterPodAffinity, and
// give the same answers in the same words.
type rules struct {
	spreads   []spread
	near, far []*tally // the pods that its required affinity and anti-affinity select
	// suitsItself says that the pod's required affinity selects the pod itself. It may
	// then go anywhere while no placed pod matches, as in kube-scheduler.
	suitsItself bool
	// These are the pod's own part of its preferences.
	softSpreads []softSpread
	pulls       []pull
	err         error
}

type spread struct {
	*tally
	slack      int // how many more pods than the emptiest a domain may have, before this pod
	minDomains int
}

// spreadScope is all that decides which nodes a spread counts.
type spreadScope struct {
	labels           string // that they must all have
	nodes            unique.Handle[string]
	affinity, taints bool // whether each is honoured
}

// refusal names a plugin, and gives the cause that the plugin would have given.
type refusal struct{ plugin, cause string }

func refusalOf(plugin, message string) *refusal {
	return &refusal{plugin, strings.TrimPrefix(message, nodesPrefix)}
}

var (
	lacksLabel = refusalOf(names.PodTopologySpread, podtopologyspread.ErrReasonNodeLabelNotMatch)
	tooSkewed  = refusalOf(names.PodTopologySpread, podtopologyspread.ErrReasonConstraintsNotMatch)
	notNear    = refusalOf(names.InterPodAffinity, interpodaffinity.ErrReasonAffinityRulesNotMatch)
	notFar     = refusalOf(names.InterPodAffinity, interpodaffinity.ErrReasonAntiAffinityRulesNotMatch)
	repelled   = refusalOf(names.InterPodAffinity, interpodaffinity.ErrReasonExistingAntiAffinityRulesNotMatch)

	noRules = &rules{}
)

func (c *Constraints) rulesOf(class ledger.Class, pod *v1.Pod) *rules {
	if len(pod.Spec.TopologySpreadConstraints) == 0 && !hasPodAffinity(pod) {
		return noRules
	}
	return remember(&c.census, &c.census.rules, class, func() *rules {
		r := &rules{}
		r.err = cmp.Or(c.addSpreads(r, class, pod), c.addAffinity(r, pod))
		return r
	})
}

func (c *Constraints) addSpreads(r *rules, class ledger.Class, pod *v1.Pod) error {
	// A spread counts only the nodes that have the labels of all that are as hard.
	keys := map[v1.UnsatisfiableConstraintAction][]string{}
	for _, s := range pod.Spec.TopologySpreadConstraints {
		keys[s.WhenUnsatisfiable] = append(keys[s.WhenUnsatisfiable], s.TopologyKey)
	}
	for _, s := range pod.Spec.TopologySpreadConstraints {
		selector, err := spreadSelector(&s, pod)
		if err != nil {
			return fmt.Errorf("the spread over %s: %w", s.TopologyKey, err)
		}
		over := c.spreadScopeOf(&s, keys[s.WhenUnsatisfiable], class, pod)
		counts := c.census.tallyOf(over, &c.subsetOfSpread(selector, pod.Namespace).headcount)
		if s.WhenUnsatisfiable != v1.DoNotSchedule {
			r.softSpreads = append(r.softSpreads, softSpread{counts, s.MaxSkew})
			continue
		}
		rule := spread{tally: counts, slack: int(s.MaxSkew), minDomains: int(ptr.Deref(s.MinDomains, 1))}
		if selector.Matches(labels.Set(pod.Labels)) {
			rule.slack--
		}
		r.spreads = append(r.spreads, rule)
	}
	return nil
}

func (c *Constraints) subsetOfSpread(selector labels.Selector, namespace string) *subset {
	if selector.Empty() { // It selects the pod itself, and counts no other.
		selector = labels.Nothing()
	}
	return c.census.subsetOf("spread "+namespace+" "+selectorKey(selector), selector, func(other *v1.Pod) bool {
		return other.Namespace == namespace && other.DeletionTimestamp == nil && selector.Matches(labels.Set(other.Labels))
	})
}

func spreadSelector(s *v1.TopologySpreadConstraint, pod *v1.Pod) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(s.LabelSelector)
	if err != nil {
		return nil, err
	}
	for _, key := range s.MatchLabelKeys {
		if value, ok := pod.Labels[key]; ok {
			same, _ := labels.SelectorFromValidatedSet(labels.Set{key: value}).Requirements()
			selector = selector.Add(same...)
		}
	}
	return selector, nil
}

func (c *Constraints) spreadScopeOf(s *v1.TopologySpreadConstraint, keys []string, class ledger.Class, pod *v1.Pod) *scope {
	key := scopeKey{s.TopologyKey, spreadScope{
		labels: strings.Join(keys, " "), nodes: class.Nodes,
		affinity: ptr.Deref(s.NodeAffinityPolicy, v1.NodeInclusionPolicyHonor) == v1.NodeInclusionPolicyHonor,
		taints:   ptr.Deref(s.NodeTaintsPolicy, v1.NodeInclusionPolicyIgnore) == v1.NodeInclusionPolicyHonor,
	}}
	if s.WhenUnsatisfiable != v1.DoNotSchedule && s.TopologyKey == v1.LabelHostname {
		key.topology = eachHost
	}
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	compares := features().EnableTaintTolerationComparisonOperators
	return c.census.scopeOf(key, func(n *v1.Node) bool {
		if suits, _ := required.Match(n); key.affinity && !suits { // The plugin ignores the error too.
			return false
		}
		if key.taints {
			if _, untolerated := corev1.FindMatchingUntoleratedTaint(klog.FromContext(c.ctx), n.Spec.Taints, pod.Spec.Tolerations,
				helper.DoNotScheduleTaintsFilterFunc(), compares); untolerated {
				return false
			}
		}
		return !slices.ContainsFunc(keys, func(key string) bool { return !labels.Set(n.Labels).Has(key) })
	})
}

func (c *Constraints) addAffinity(r *rules, pod *v1.Pod) error {
	info, err := framework.NewPodInfo(pod)
	if err != nil {
		return fmt.Errorf("the pod's affinity: %w", err)
	}
	for _, term := range info.PreferredAffinityTerms {
		r.pulls = append(r.pulls, pull{c.tallyOfTerms(term.TopologyKey, term.AffinityTerm), int64(term.Weight)})
	}
	for _, term := range info.PreferredAntiAffinityTerms {
		r.pulls = append(r.pulls, pull{c.tallyOfTerms(term.TopologyKey, term.AffinityTerm), -int64(term.Weight)})
	}
	for _, term := range info.RequiredAntiAffinityTerms {
		r.far = append(r.far, c.tallyOfTerms(term.TopologyKey, term))
	}
	// Only a pod that all the terms select counts for any of them.
	for _, term := range info.RequiredAffinityTerms {
		r.near = append(r.near, c.tallyOfTerms(term.TopologyKey, info.RequiredAffinityTerms...))
	}
	r.suitsItself = len(r.near) > 0 && c.allSelect(info.RequiredAffinityTerms, pod)
	return nil
}

// tallyOfTerms counts the pods that all of some terms select.
func (c *Constraints) tallyOfTerms(topology string, terms ...fwk.AffinityTerm) *tally {
	var key string
	var namespaces []labels.Selector
	for _, term := range terms {
		key += termKey(term)
		namespaces = append(namespaces, term.NamespaceSelector)
	}
	pods := c.census.subsetOf(key, terms[0].Selector, func(pod *v1.Pod) bool { return c.allSelect(terms, pod) })
	pods.namespaces = namespaces
	return c.census.tallyOf(c.census.wholeScope(topology), &pods.headcount)
}

func (c *Constraints) allSelect(terms []fwk.AffinityTerm, pod *v1.Pod) bool {
	return !slices.ContainsFunc(terms, func(term fwk.AffinityTerm) bool { return !term.Matches(pod, c.namespaces[pod.Namespace]) })
}

// repellers counts the placed pods whose required anti-affinity selects a pod.
func (c *Constraints) repellers(pod *v1.Pod, selectedBy []*term) []*tally {
	var tallies []*tally
	for _, term := range selectedBy {
		if term.repels && c.bearsOn(term, pod) {
			tallies = append(tallies, c.census.ownersOf(term))
		}
	}
	return tallies
}

// most is the highest count of a domain that may take the pod.
func (s *spread) most() int {
	if s.domains < s.minDomains {
		return s.slack
	}
	return s.least() + s.slack
}

// refuses returns why the pod may not use a node, or nil.
func (r *rules) refuses(n *nodeInfo, repellers []*tally) *refusal {
	for i := range r.spreads {
		switch s := &r.spreads[i]; {
		case s.domain[n.position] == noDomain:
			return lacksLabel
		case s.beside(n) > s.most():
			return tooSkewed
		}
	}
	for _, t := range r.near {
		if t.domain[n.position] == noDomain || t.beside(n) == 0 && !r.first() {
			return notNear
		}
	}
	occupied := func(t *tally) bool { return t.beside(n) > 0 }
	switch {
	case slices.ContainsFunc(r.far, occupied):
		return notFar
	case slices.ContainsFunc(repellers, occupied):
		return repelled
	}
	return nil
}

// first reports whether the pod's affinity selects the pod itself, and no placed pod yet.
func (r *rules) first() bool {
	return r.suitsItself && !slices.ContainsFunc(r.near, func(t *tally) bool { return len(t.counts) > 0 })
}
