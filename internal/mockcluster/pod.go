package mockcluster

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	internalpod "k8s.io/kubernetes/pkg/api/pod"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper/qos"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/utils/ptr"
)

var (
	podSubresources = []string{"binding", "eviction", "resize", "status"}

	podFields = map[string]func(*record) string{
		"spec.nodeName":      func(r *record) string { return r.node },
		"spec.schedulerName": func(r *record) string { return r.scheduler },
		"status.phase":       func(r *record) string { return string(r.phase) },
	}
)

func finished(phase v1.PodPhase) bool { return phase == v1.PodSucceeded || phase == v1.PodFailed }

// admitPod does to a new pod what the default admission plugins and the pod registry do.
func (w write) admitPod(pod *v1.Pod) error {
	if err := w.resolvePriority(pod); err != nil {
		return apierrors.NewForbidden(w.kind.gr(), pod.Name, err)
	}
	tolerateOutages(pod)
	if w.options.TolerateExtendedResources {
		tolerateExtendedResources(pod)
	}
	if err := w.mutate(pod); err != nil {
		return err
	}
	mergeLabelKeys(pod)
	if topology := w.topologyOf(pod.Spec.NodeName); topology != nil {
		if pod.Labels == nil {
			pod.Labels = map[string]string{}
		}
		maps.Copy(pod.Labels, topology)
	}
	if pod.Spec.Resources != nil {
		internal := toInternal(pod)
		internalpod.DefaultPodLevelResources(internal)
		utilruntime.Must(corev1.Convert_core_ResourceRequirements_To_v1_ResourceRequirements(internal.Spec.Resources, pod.Spec.Resources, nil))
	}
	if pod.Status.Phase == "" {
		pod.Status.Phase = v1.PodPending
	}
	pod.Status.QOSClass = qos.GetPodQOS(pod)
	if len(pod.Spec.SchedulingGates) > 0 {
		podutil.UpdatePodCondition(&pod.Status, &v1.PodCondition{
			Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: v1.PodReasonSchedulingGated,
			Message: "Scheduling is blocked due to non-empty scheduling gates",
		})
	}
	return nil
}

func (w write) resolvePriority(pod *v1.Pod) error {
	spec := &pod.Spec
	if w.direct && spec.Priority != nil {
		return nil
	}
	class := schedulingv1.PriorityClass{PreemptionPolicy: ptr.To(v1.PreemptLowerPriority)}
	name := spec.PriorityClassName
	if name == "" {
		name = w.defaultPriorityClass
	}
	if name != "" {
		found, err := w.priorityClasses.find(key{name: name})
		if err != nil {
			return fmt.Errorf("no PriorityClass with name %s was found", name)
		}
		class = *w.priorityClasses.decode(found).(*schedulingv1.PriorityClass)
	}
	if w.direct && spec.PreemptionPolicy != nil {
		class.PreemptionPolicy = spec.PreemptionPolicy
	}
	if ptr.Deref(spec.Priority, class.Value) != class.Value {
		return fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; "+
			"priority admission controller computed %d from the given PriorityClass name", *spec.Priority, class.Value)
	}
	if spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != *class.PreemptionPolicy {
		return fmt.Errorf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; "+
			"priority admission controller computed %s from the given PriorityClass name", *spec.PreemptionPolicy, *class.PreemptionPolicy)
	}
	spec.PriorityClassName = name
	spec.Priority = ptr.To(class.Value)
	spec.PreemptionPolicy = class.PreemptionPolicy
	return nil
}

// findDefaultPriorityClass notes the class of pods that name none. Of several, the lowest counts.
func (c *Cluster) findDefaultPriorityClass() {
	c.defaultPriorityClass = ""
	var lowest int32
	for _, r := range c.priorityClasses.table.list(selector{}) {
		class := c.priorityClasses.decode(r).(*schedulingv1.PriorityClass)
		if class.GlobalDefault && (c.defaultPriorityClass == "" || class.Value < lowest) {
			c.defaultPriorityClass = class.Name
			lowest = class.Value
		}
	}
}

func tolerateOutages(pod *v1.Pod) {
	for _, taint := range []string{v1.TaintNodeNotReady, v1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == v1.TaintEffectNoExecute || t.Effect == "")
		}) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, v1.Toleration{
				Key: taint, Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoExecute, TolerationSeconds: ptr.To[int64](300),
			})
		}
	}
}

// mergeLabelKeys writes matchLabelKeys and mismatchLabelKeys into their selectors, where schedulers expect them.
func mergeLabelKeys(pod *v1.Pod) {
	merge := func(s *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		for _, name := range keys {
			if value, ok := pod.Labels[name]; ok && s != nil {
				s.MatchExpressions = append(s.MatchExpressions, metav1.LabelSelectorRequirement{Key: name, Operator: operator, Values: []string{value}})
			}
		}
	}
	for _, spread := range pod.Spec.TopologySpreadConstraints {
		merge(spread.LabelSelector, spread.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
	if pod.Spec.Affinity == nil {
		return
	}
	for _, rules := range []*v1.PodAffinity{pod.Spec.Affinity.PodAffinity, (*v1.PodAffinity)(pod.Spec.Affinity.PodAntiAffinity)} {
		if rules == nil {
			continue
		}
		terms := slices.Clone(rules.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, weighted := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, weighted.PodAffinityTerm)
		}
		for _, term := range terms {
			merge(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
			merge(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
		}
	}
}

// confinePod returns what an update through the status or the resize subresource makes of the old pod.
func confinePod(subresource string, pod, old *v1.Pod) *v1.Pod {
	if subresource == "status" {
		pod.Spec = old.Spec
		pod.OwnerReferences = old.OwnerReferences
		if pod.Status.QOSClass == "" {
			pod.Status.QOSClass = old.Status.QOSClass
		}
		return pod
	}
	resized := old.DeepCopy()
	resized.Spec.Resources = pod.Spec.Resources
	resize := func(to, from []v1.Container) {
		for i := range min(len(to), len(from)) {
			to[i].Resources = from[i].Resources
			to[i].ResizePolicy = from[i].ResizePolicy
		}
	}
	resize(resized.Spec.Containers, pod.Spec.Containers)
	resize(resized.Spec.InitContainers, pod.Spec.InitContainers)
	return resized
}

// validatePod applies the API server's own rules. In a creation old is nil.
func validatePod(subresource string, external *v1.Pod, old Object) field.ErrorList {
	pod := toInternal(external)
	if old == nil {
		options := internalpod.GetValidationOptionsFromPodSpecAndMeta(&pod.Spec, nil, &pod.ObjectMeta, nil)
		options.ResourceIsPod = true
		return validation.ValidatePodCreate(pod, options)
	}
	was := toInternal(old.(*v1.Pod))
	options := internalpod.GetValidationOptionsFromPodSpecAndMeta(&pod.Spec, &was.Spec, &pod.ObjectMeta, &was.ObjectMeta)
	options.ResourceIsPod = true
	switch subresource {
	case "status":
		return validation.ValidatePodStatusUpdate(pod, was, options)
	case "resize":
		return validation.ValidatePodResize(pod, was, options)
	}
	return validation.ValidatePodUpdate(pod, was, options)
}

// toInternal returns a pod that shares memory with the given one.
func toInternal(pod *v1.Pod) *core.Pod {
	var internal core.Pod
	utilruntime.Must(corev1.Convert_v1_Pod_To_core_Pod(pod, &internal, nil))
	return &internal
}

// withStatus returns the next version of a pod, with its status edited and extra fields merged into it.
// Only the status is decoded.
func (c *Cluster) withStatus(pod *record, extra []byte, edit func(*v1.PodStatus)) *record {
	status := &c.scratch
	*status = v1.PodStatus{Conditions: status.Conditions[:0]}
	last := lastField(pod.tail, podStatus)
	utilruntime.Must(status.Unmarshal(last))
	edit(status)
	kept := pod.tail[:len(pod.tail)-fieldSize(len(last))]
	size := status.Size()
	data := make([]byte, 0, len(kept)+len(extra)+fieldSize(size))
	data = appendHeader(append(append(data, kept...), extra...), podStatus, size)
	_, err := status.MarshalToSizedBuffer(data[len(data):cap(data)])
	utilruntime.Must(err)
	next := *pod
	next.tail = data[:cap(data)]
	next.phase = status.Phase
	return &next
}
