package constraints

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
)

// terms are the distinct pod selectors in the affinity of all known pods. A pod
// that none of them selects cannot be affected by another pod's affinity, and
// two pods that the same ones select are affected alike.
type terms struct {
	byKey map[string]*term
	byPod map[types.UID][]*term
	all   termIndex
	added termIndex // since waiting pods were last classified
	made  uint64
}

type term struct {
	key          string
	number       uint64
	selector     labels.Selector
	namespaces   []string // nil stands for any
	pods, placed int
	scores       bool // some pod has used it for more than required anti-affinity
}

// termIndex files terms under one label that a pod must have to be selected.
// Those that demand none are under the zero label.
type termIndex map[label][]*term

type label struct{ key, value string }

func newTerms() terms {
	return terms{byKey: map[string]*term{}, byPod: map[types.UID][]*term{}, all: termIndex{}, added: termIndex{}}
}

func hasPodAffinity(pod *v1.Pod) bool {
	return pod.Spec.Affinity != nil && (pod.Spec.Affinity.PodAffinity != nil || pod.Spec.Affinity.PodAntiAffinity != nil)
}

// affinityTerm is a term of any of the four kinds.
type affinityTerm struct {
	v1.PodAffinityTerm
	scores bool // it changes the scores of the pods that it selects
}

func affinityTerms(pod *v1.Pod) []affinityTerm {
	if !hasPodAffinity(pod) {
		return nil
	}
	var all []affinityTerm
	add := func(required []v1.PodAffinityTerm, preferred []v1.WeightedPodAffinityTerm, requiredScores bool) {
		for _, term := range required {
			all = append(all, affinityTerm{term, requiredScores})
		}
		for _, weighted := range preferred {
			all = append(all, affinityTerm{weighted.PodAffinityTerm, true})
		}
	}
	if a := pod.Spec.Affinity.PodAffinity; a != nil {
		add(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution, true)
	}
	if a := pod.Spec.Affinity.PodAntiAffinity; a != nil {
		add(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution, false)
	}
	return all
}

// add takes in a pod's terms, which never change.
func (t *terms) add(pod *v1.Pod) {
	if hasPodAffinity(pod) && t.byPod[pod.UID] == nil {
		t.byPod[pod.UID] = t.acquire(pod)
	}
}

// acquire returns a pod's terms, which are known until they are released.
func (t *terms) acquire(pod *v1.Pod) []*term {
	var entries []*term
	for _, spec := range affinityTerms(pod) {
		selector, err := metav1.LabelSelectorAsSelector(spec.LabelSelector)
		if err != nil || spec.LabelSelector == nil {
			continue // It selects no pod.
		}
		var namespaces []string
		if spec.NamespaceSelector == nil {
			if namespaces = spec.Namespaces; len(namespaces) == 0 {
				namespaces = []string{pod.Namespace}
			}
		}
		key := strings.Join(namespaces, ",") + " " + selector.String()
		entry := t.byKey[key]
		if entry == nil {
			t.made++
			entry = &term{key: key, number: t.made, selector: selector, namespaces: namespaces}
			t.byKey[key] = entry
			t.all.add(entry)
			t.added.add(entry)
		}
		entry.pods++
		entry.scores = entry.scores || spec.scores
		entries = append(entries, entry)
	}
	return entries
}

func (t *terms) remove(uid types.UID) {
	t.release(t.byPod[uid])
	delete(t.byPod, uid)
}

// release lets go of terms. The pods that they selected keep their class, which
// is only finer than it need be.
func (t *terms) release(entries []*term) {
	for _, entry := range entries {
		if entry.pods--; entry.pods == 0 {
			delete(t.byKey, entry.key)
			t.all.remove(entry)
		}
	}
}

// scores reports whether the affinity of placed pods may change a pod's scores.
func (t *terms) scores(pod *v1.Pod) bool {
	return slices.ContainsFunc(t.all.selecting(pod), func(entry *term) bool { return entry.scores && entry.placed > 0 })
}

func (t *term) anchors() []label {
	requirements, _ := t.selector.Requirements()
	for _, r := range requirements {
		if op := r.Operator(); op == selection.Equals || op == selection.In {
			var anchors []label
			for value := range r.Values() {
				anchors = append(anchors, label{r.Key(), value})
			}
			return anchors
		}
	}
	return []label{{}}
}

func (x termIndex) add(t *term) {
	for _, anchor := range t.anchors() {
		x[anchor] = append(x[anchor], t)
	}
}

func (x termIndex) remove(t *term) {
	for _, anchor := range t.anchors() {
		if x[anchor] = slices.DeleteFunc(x[anchor], func(other *term) bool { return other == t }); len(x[anchor]) == 0 {
			delete(x, anchor)
		}
	}
}

// selecting returns the terms that may select a pod, oldest first.
func (x termIndex) selecting(pod *v1.Pod) []*term {
	if len(x) == 0 {
		return nil
	}
	var found []*term
	check := func(anchor label) {
		for _, t := range x[anchor] {
			if (t.namespaces == nil || slices.Contains(t.namespaces, pod.Namespace)) && t.selector.Matches(labels.Set(pod.Labels)) {
				found = append(found, t)
			}
		}
	}
	check(label{})
	for key, value := range pod.Labels {
		check(label{key, value})
	}
	slices.SortFunc(found, func(a, b *term) int { return cmp.Compare(a.number, b.number) })
	return found
}
