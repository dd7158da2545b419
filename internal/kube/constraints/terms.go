package constraints

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// terms are the distinct terms in the pod affinity of all known pods. A pod
// that none of them selects cannot be affected by another pod's affinity, and
// two pods that the same ones select are affected alike.
type terms struct {
	byKey  map[string]*term
	byPod  map[types.UID][]*term
	parsed map[affinityIn][]parsedTerm // a cache by pointer, since like pods usually share their affinity
	all    index[*term]
	added  []*term // since the last TakeOutdated
	made   uint64
}

type affinityIn struct {
	*v1.Affinity
	namespace string
}

type parsedTerm struct {
	fwk.AffinityTerm
	key string
	// A required anti-affinity repels the pods that it selects. Any other term changes their scores.
	repels bool
	weight int64 // of one that does not repel; negative for an anti-affinity
}

type term struct {
	parsedTerm
	number  uint64
	anchors []label
	users   int
	owners  headcount // the placed pods that have it
}

func newTerms() terms {
	return terms{
		byKey: map[string]*term{}, byPod: map[types.UID][]*term{}, parsed: map[affinityIn][]parsedTerm{},
		all: index[*term]{},
	}
}

func hasPodAffinity(pod *v1.Pod) bool {
	return pod.Spec.Affinity != nil && (pod.Spec.Affinity.PodAffinity != nil || pod.Spec.Affinity.PodAntiAffinity != nil)
}

// selectorKey tells apart the selectors of all and of nothing, which have the same text.
func selectorKey(selector labels.Selector) string {
	if !selectsAny(selector) {
		return "!"
	}
	return selector.String()
}

func selectsAny(selector labels.Selector) bool {
	_, selects := selector.Requirements()
	return selects
}

// termKey is equal for terms that select the same pods in the same way.
func termKey(t fwk.AffinityTerm) string {
	return fmt.Sprintf("%q %q %q", sets.List(t.Namespaces), selectorKey(t.NamespaceSelector), selectorKey(t.Selector))
}

// parse returns those of a pod's terms that select something.
func (t *terms) parse(pod *v1.Pod) []parsedTerm {
	const mostKept = 4096
	key := affinityIn{pod.Spec.Affinity, pod.Namespace}
	all, known := t.parsed[key]
	if known {
		return all
	}
	all = parseTerms(pod)
	if len(t.parsed) >= mostKept {
		clear(t.parsed)
	}
	t.parsed[key] = all
	return all
}

// parseTerms makes one term of those that differ only in their weights.
func parseTerms(pod *v1.Pod) []parsedTerm {
	var all []parsedTerm
	add := func(term fwk.AffinityTerm, repels bool, weight int32) {
		key := fmt.Sprintf("%s %t %q", termKey(term), repels, term.TopologyKey)
		at := slices.IndexFunc(all, func(other parsedTerm) bool { return other.key == key })
		if at < 0 {
			at = len(all)
			all = append(all, parsedTerm{AffinityTerm: term, key: key, repels: repels})
		}
		all[at].weight += int64(weight)
	}
	info, _ := framework.NewPodInfo(pod) // As in kube-scheduler, terms that do not parse are left out.
	for _, term := range info.RequiredAntiAffinityTerms {
		add(term, true, 0)
	}
	for _, term := range info.RequiredAffinityTerms {
		add(term, false, requiredWeight)
	}
	for _, term := range info.PreferredAffinityTerms {
		add(term.AffinityTerm, false, term.Weight)
	}
	for _, term := range info.PreferredAntiAffinityTerms {
		add(term.AffinityTerm, false, -term.Weight)
	}
	for i := range all {
		all[i].key += fmt.Sprint(" ", all[i].weight)
	}
	return slices.DeleteFunc(all, func(term parsedTerm) bool { return !selectsAny(term.Selector) })
}

// add takes in a pod's terms, which never change.
func (t *terms) add(pod *v1.Pod) {
	if hasPodAffinity(pod) && t.byPod[pod.UID] == nil {
		t.byPod[pod.UID] = t.acquire(pod)
	}
}

// acquire returns a pod's distinct terms, which are known until they are released.
func (t *terms) acquire(pod *v1.Pod) []*term {
	if !hasPodAffinity(pod) {
		return nil
	}
	var entries []*term
	for _, parsed := range t.parse(pod) {
		entry := t.byKey[parsed.key]
		if entry == nil {
			t.made++
			entry = &term{parsedTerm: parsed, number: t.made, anchors: anchorsOf(parsed.Selector, t.all.crowd)}
			t.byKey[parsed.key] = entry
			t.all.add(entry.anchors, entry)
			t.added = append(t.added, entry)
		}
		entry.users++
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
		entry.users--
		if entry.users == 0 {
			delete(t.byKey, entry.key)
			t.all.remove(entry.anchors, entry)
		}
	}
}

// maySelect reports whether a term selects a pod, or could if the pod's namespace had other labels.
func (t *term) maySelect(pod *v1.Pod) bool {
	return (t.Namespaces.Has(pod.Namespace) || selectsAny(t.NamespaceSelector)) && t.Selector.Matches(labels.Set(pod.Labels))
}

// selecting returns the terms that may select a pod. The oldest is first.
func (t *terms) selecting(pod *v1.Pod) []*term {
	var found []*term
	for entry := range t.all.near(pod) {
		if entry.maySelect(pod) {
			found = append(found, entry)
		}
	}
	slices.SortFunc(found, func(a, b *term) int { return cmp.Compare(a.number, b.number) })
	return found
}
