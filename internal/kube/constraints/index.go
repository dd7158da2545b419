package constraints

import (
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
)

type label struct{ key, value string }

// anchorsOf returns the labels under which to index a selector: every pod that it
// selects has one of them. For "app in (a, b)" they are app=a and app=b. If several
// requirements would do, it takes the one whose labels crowd rates lowest. If none
// would, it returns the zero label, which every pod counts as having.
func anchorsOf(selector labels.Selector, crowd func(label) int) []label {
	requirements, selects := selector.Requirements()
	if !selects {
		return nil
	}
	best := []label{{}}
	least := -1
	for _, r := range requirements {
		if op := r.Operator(); op != selection.Equals && op != selection.In {
			continue
		}
		var anchors []label
		crowded := 0
		for _, value := range r.Values().List() {
			anchors = append(anchors, label{r.Key(), value})
			crowded = crowded + crowd(label{r.Key(), value})
		}
		if least < 0 || crowded < least {
			best = anchors
			least = crowded
		}
	}
	return best
}

// anchorsOn yields each anchor that a pod has, once.
func anchorsOn(pod *v1.Pod) iter.Seq[label] {
	return func(yield func(label) bool) {
		if !yield(label{}) {
			return
		}
		for key, value := range pod.Labels {
			// Nothing has validated the labels of a gang's template.
			if anchor := (label{key, value}); anchor != (label{}) && !yield(anchor) {
				return
			}
		}
	}
}

// index files things that select pods under their anchors, so that a pod finds them without meeting the rest.
type index[T comparable] map[label][]T

func (x index[T]) crowd(anchor label) int { return len(x[anchor]) }

func (x index[T]) add(anchors []label, item T) {
	for _, anchor := range anchors {
		x[anchor] = append(x[anchor], item)
	}
}

func (x index[T]) remove(anchors []label, item T) {
	for _, anchor := range anchors {
		x[anchor] = slices.DeleteFunc(x[anchor], func(other T) bool { return other == item })
		if len(x[anchor]) == 0 {
			delete(x, anchor)
		}
	}
}

// near yields what may select a pod, in no order.
func (x index[T]) near(pod *v1.Pod) iter.Seq[T] {
	return func(yield func(T) bool) {
		if len(x) == 0 {
			return
		}
		for anchor := range anchorsOn(pod) {
			for _, item := range x[anchor] {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// labelIndex files things that stand for pods under the pods' labels, so that a selector finds them without meeting
// the rest. It has only the keys that selectors have asked about.
type labelIndex[T comparable] map[string]byValue[T]

// byValue has the things under one key.
type byValue[T comparable] map[string]sets.Set[T]

func (x labelIndex[T]) add(item T, pod *v1.Pod) {
	for key, values := range x {
		if value, has := pod.Labels[key]; has {
			values.add(value, item)
		}
	}
}

func (v byValue[T]) add(value string, item T) {
	items := v[value]
	if items == nil {
		items = sets.Set[T]{}
		v[value] = items
	}
	items.Insert(item)
}

// remove undoes an add of the same version of the pod.
func (x labelIndex[T]) remove(item T, pod *v1.Pod) {
	for key, values := range x {
		value := pod.Labels[key]
		delete(values[value], item)
		if len(values[value]) == 0 {
			delete(values, value)
		}
	}
}

// labelled returns the things that have a label. It reads them all if the key is new to it.
func (x labelIndex[T]) labelled(anchor label, all iter.Seq2[T, *v1.Pod]) sets.Set[T] {
	if x[anchor.key] == nil {
		values := byValue[T]{}
		for item, pod := range all {
			if value, has := pod.Labels[anchor.key]; has {
				values.add(value, item)
			}
		}
		x[anchor.key] = values
	}
	return x[anchor.key][anchor.value]
}

// candidates yields those of all things whose pods a selector selects, and perhaps others. Total is the number of all.
func (x labelIndex[T]) candidates(selector labels.Selector, all iter.Seq2[T, *v1.Pod], total int) iter.Seq[T] {
	return func(yield func(T) bool) {
		crowd := func(anchor label) int { return len(x.labelled(anchor, all)) }
		anchors := anchorsOf(selector, crowd)
		// A set is several times slower to go through, since its order is not that of memory.
		if slices.ContainsFunc(anchors, func(anchor label) bool { return anchor == label{} || crowd(anchor) > total/2 }) {
			all(func(item T, _ *v1.Pod) bool { return yield(item) })
			return
		}
		for _, anchor := range anchors {
			for item := range x.labelled(anchor, all) {
				if !yield(item) {
					return
				}
			}
		}
	}
}
