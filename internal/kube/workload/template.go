package workload

import (
	"maps"
	"strings"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	templateKind = "Template"
	userInfoKey  = "yunikorn.apache.org/user.info"
)

// IsTemplate reports that a pod does not exist, and only describes those that a managed workload will make. Its controller is that workload.
func IsTemplate(pod *v1.Pod) bool { return pod.Kind == templateKind }

// ReferenceOf returns the workload of a pod for which IsTemplate holds.
func ReferenceOf(template *v1.Pod) *v1.ObjectReference {
	owner := &template.OwnerReferences[0]
	return &v1.ObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: template.Namespace, Name: owner.Name, UID: owner.UID}
}

// trimTemplate keeps of a template only what chooses a node and a queue.
func (k *Kind) trimTemplate(workload metav1.Object, p *part) *v1.PodTemplateSpec {
	annotations := p.template.Annotations
	// Admission guards the user in a Job's template, and that of any other kind on the workload itself.
	if submitter := workload.GetAnnotations()[userInfoKey]; submitter != "" && k.Example == nil {
		annotations = labels.Merge(annotations, labels.Set{userInfoKey: submitter})
	}
	return templates.share(&v1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: readLabels(p), Annotations: readAnnotations(annotations)}, Spec: *trimSpec(&p.template.Spec),
	})
}

// TemplatePod returns a new pod, for which IsTemplate holds, that is like those of one of a managed workload's roles.
func (o *Object) TemplatePod(role Role) *v1.Pod {
	pod := &v1.Pod{TypeMeta: metav1.TypeMeta{Kind: templateKind}, ObjectMeta: o.TemplateMeta(role), Spec: role.Template.Spec}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: o.GetAPIVersion(), Kind: o.kind.Name, Name: o.Name, UID: o.UID, Controller: new(true)}}
	return pod
}

// TemplateMeta is the metadata of TemplatePod, without the owner.
func (o *Object) TemplateMeta(role Role) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: o.Namespace, Name: o.Name, UID: o.UID + types.UID("/"+role.Name), CreationTimestamp: o.CreationTimestamp,
		Labels: role.Template.Labels, Annotations: role.Template.Annotations,
	}
}

// readLabels leaves out those that the API server gives each Job's template, unless the template may select by them.
func readLabels(p *part) map[string]string {
	kept := labels.Merge(p.template.Labels, p.labels)
	spec := &p.template.Spec
	hasPodAffinity := spec.Affinity != nil && (spec.Affinity.PodAffinity != nil || spec.Affinity.PodAntiAffinity != nil)
	if !hasPodAffinity && len(spec.TopologySpreadConstraints) == 0 {
		for _, key := range []string{batchv1.JobNameLabel, batchv1.ControllerUidLabel, "job-name", "controller-uid"} {
			delete(kept, key)
		}
	}
	return kept
}

// readAnnotations returns those that scheduling reads, or nil.
func readAnnotations(all map[string]string) map[string]string {
	var kept map[string]string
	for key, value := range all {
		isRead := strings.HasPrefix(key, "allot.dev/") || strings.HasPrefix(key, "yunikorn.apache.org/") || IsOptOut(key, value)
		if !isRead || key == NoteKey {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}

// trimSpec leaves out volumes and claims, which a hold cannot take.
func trimSpec(spec *v1.PodSpec) *v1.PodSpec {
	return &v1.PodSpec{
		SchedulerName: spec.SchedulerName, PriorityClassName: spec.PriorityClassName, RuntimeClassName: spec.RuntimeClassName,
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints, HostNetwork: spec.HostNetwork,
		Resources: spec.Resources, Overhead: spec.Overhead,
		ActiveDeadlineSeconds: spec.ActiveDeadlineSeconds, TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
		Containers: trimContainers(spec.Containers, spec.HostNetwork), InitContainers: trimContainers(spec.InitContainers, spec.HostNetwork),
	}
}

// trimContainers also applies the two defaults that the API server gives to a pod and not to a template.
func trimContainers(containers []v1.Container, hostNetwork bool) []v1.Container {
	var trimmed []v1.Container
	for i := range containers {
		c := &containers[i]
		requests := v1.ResourceList{}
		maps.Copy(requests, c.Resources.Limits)
		maps.Copy(requests, c.Resources.Requests)
		kept := v1.Container{RestartPolicy: c.RestartPolicy, Resources: v1.ResourceRequirements{Requests: requests}}
		for _, port := range c.Ports {
			if hostNetwork {
				port.HostPort = port.ContainerPort
			}
			if port.HostPort > 0 {
				kept.Ports = append(kept.Ports, port)
			}
		}
		trimmed = append(trimmed, kept)
	}
	return trimmed
}

// sharedTemplates lets like workloads share the memory of their templates. It is safe for concurrent use.
type sharedTemplates struct {
	mu     sync.Mutex
	byText map[string]*v1.PodTemplateSpec
}

var templates = sharedTemplates{byText: map[string]*v1.PodTemplateSpec{}}

func (s *sharedTemplates) share(template *v1.PodTemplateSpec) *v1.PodTemplateSpec {
	const mostKept = 1024
	text, _ := template.Marshal() // It cannot fail, and it writes maps in order.
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byText[string(text)]; known != nil {
		return known
	}
	if len(s.byText) == mostKept {
		clear(s.byText)
	}
	s.byText[string(text)] = template
	return template
}
