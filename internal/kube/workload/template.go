package workload

import (
	"maps"
	"strings"
	"sync"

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

// templatePod keeps of a template only what chooses a node and a queue.
func (k *Kind) templatePod(workload metav1.Object, p *part) *v1.Pod {
	owner := metav1.OwnerReference{
		APIVersion: k.Resource.GroupVersion().String(), Kind: k.Name, Name: workload.GetName(), UID: workload.GetUID(), Controller: new(true),
	}
	annotations := p.template.Annotations
	// Admission guards the user in a Job's template, and that of any other kind on the workload itself.
	if submitter := workload.GetAnnotations()[userInfoKey]; submitter != "" && k.Example == nil {
		annotations = labels.Merge(annotations, labels.Set{userInfoKey: submitter})
	}
	return &v1.Pod{
		TypeMeta: metav1.TypeMeta{Kind: templateKind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: workload.GetNamespace(), Name: workload.GetName(), UID: workload.GetUID() + types.UID("/"+p.name),
			CreationTimestamp: workload.GetCreationTimestamp(), OwnerReferences: []metav1.OwnerReference{owner},
			Labels: labels.Merge(p.template.Labels, p.labels), Annotations: readAnnotations(annotations),
		},
		Spec: *specs.share(trimSpec(&p.template.Spec)),
	}
}

// readAnnotations returns those that scheduling reads, or nil.
func readAnnotations(all map[string]string) map[string]string {
	var kept map[string]string
	for key, value := range all {
		if key == NoteKey || !strings.HasPrefix(key, "allot.dev/") && !strings.HasPrefix(key, "yunikorn.apache.org/") {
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

// sharedSpecs lets like workloads share the memory of their templates. It is safe for concurrent use.
type sharedSpecs struct {
	mu     sync.Mutex
	byText map[string]*v1.PodSpec
}

var specs = sharedSpecs{byText: map[string]*v1.PodSpec{}}

func (s *sharedSpecs) share(spec *v1.PodSpec) *v1.PodSpec {
	const mostKept = 1024
	text, _ := spec.Marshal() // It cannot fail, and it writes maps in order.
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byText[string(text)]; known != nil {
		return known
	}
	if len(s.byText) == mostKept {
		clear(s.byText)
	}
	s.byText[string(text)] = spec
	return spec
}
