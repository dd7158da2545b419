package translate

import (
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

func (t *Translator) optsOutOfPreemption(pod *v1.Pod) bool {
	switch folded(pod.Annotations[allowPreemptionKey]) {
	case "true":
		return false
	case "false":
		return true
	}
	return optsOut(t.priorityClasses[pod.Spec.PriorityClassName])
}

// optsOut reports whether a class, which may be nil, opts its pods out of preemption.
func optsOut(class *schedulingv1.PriorityClass) bool {
	return class != nil && folded(class.Annotations[allowPreemptionKey]) == "false"
}

// SetPriorityClass takes in a class or its end, and reports whether its pods must be translated again.
func (t *Translator) SetPriorityClass(class *schedulingv1.PriorityClass, gone bool) bool {
	was := optsOut(t.priorityClasses[class.Name])
	t.priorityClasses[class.Name] = class
	if gone {
		delete(t.priorityClasses, class.Name)
	}
	return optsOut(t.priorityClasses[class.Name]) != was
}

// priorityClassOf returns nil if a pod would have none. Of several defaults, admission takes the lowest.
func (t *Translator) priorityClassOf(template *v1.Pod) *schedulingv1.PriorityClass {
	if name := template.Spec.PriorityClassName; name != "" {
		return t.priorityClasses[name]
	}
	var lowest *schedulingv1.PriorityClass
	for _, class := range t.priorityClasses {
		if class.GlobalDefault && (lowest == nil || class.Value < lowest.Value) {
			lowest = class
		}
	}
	return lowest
}
