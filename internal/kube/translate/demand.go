package translate

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	demandKey = "allot.dev/demand"
	// A demand pod is known by its container's name. Unlike a label that cannot be
	// changed, so nobody can turn a pod that allot made into one that runs.
	demandContainer = "allot-demand"
	demandImage     = "registry.k8s.io/pause:3.10" // never pulled
)

// IsDemand reports whether a pod only shows autoscalers another. Admission may have put other containers beside its own.
func IsDemand(pod *v1.Pod) bool {
	for i := range pod.Spec.Containers {
		if pod.Spec.Containers[i].Name == demandContainer {
			return true
		}
	}
	return false
}

// DemandStem is how the names of a demand's pods begin. It is the same after a restart.
// The chart's policy refuses to bind a pod whose name is a stem, a dash and a number.
func DemandStem(demand *explain.Demand) string {
	identity := []byte(demand.Gang.UID + " " + demand.Template.Request.String() + " " + demand.Role)
	// A pod's constraints cannot be changed, so demand whose constraints do needs new pods.
	identity = append(identity, nodeConstraintsOf(Object(demand.Template))...)
	for _, term := range outside(demand.Pools, demand.Closed) {
		identity = append(identity, term.String()...)
	}
	return stemOf(identity)
}

func stemOf(identity []byte) string {
	sum := sha256.Sum256(identity)
	return demandContainer + "-" + hex.EncodeToString(sum[:8])
}

// nodeConstraintsOf encodes which nodes suit a pod, whatever runs there.
func nodeConstraintsOf(pod *v1.Pod) []byte {
	required := &v1.NodeSelector{NodeSelectorTerms: requiredTerms(pod)}
	constraints := v1.PodSpec{
		NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations,
		Affinity: &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}},
	}
	encoded, _ := constraints.Marshal() // It cannot fail, and it writes maps in order.
	return encoded
}

// DemandPod returns a demand pod, without a name.
func DemandPod(demand *explain.Demand) *v1.Pod {
	first := GangObject(demand.Gang)
	pod := standFor(first, demand.Template, DemandStem(demand))
	pod.OwnerReferences = []metav1.OwnerReference{demandOwner(first)}
	require(pod, outside(demand.Pools, demand.Closed))
	return pod
}

// standFor returns a pod with only what decides which node a member needs, and the opt-outs of the member and
// of its gang's first pod. It has no other label of theirs, by which an operator, a Service or a disruption
// budget would count it as a member.
func standFor(first *v1.Pod, template *ledger.PodSpec, label string) *v1.Pod {
	model := Object(template)
	container := v1.Container{
		Name: demandContainer, Image: demandImage, Resources: resourcesOf(template.Request), Ports: hostPorts(model),
		SecurityContext: &v1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &v1.Capabilities{Drop: []v1.Capability{"ALL"}},
		},
	}
	const noUser = 65535
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: first.Namespace, Labels: map[string]string{demandKey: label}, Annotations: map[string]string{}},
		Spec: v1.PodSpec{
			SchedulerName: first.Spec.SchedulerName, PriorityClassName: first.Spec.PriorityClassName, Containers: []v1.Container{container},
			NodeSelector: model.Spec.NodeSelector, Tolerations: model.Spec.Tolerations, Affinity: model.Spec.Affinity.DeepCopy(),
			RestartPolicy: v1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(0)),
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			SecurityContext: &v1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(noUser)), SeccompProfile: &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	copyOptOuts(pod, first)
	copyOptOuts(pod, model)
	keepRulesAmongMembers(pod, model)
	return pod
}

// demandOwner is the pod or the workload that declares a gang. A workload is not named as
// the controller, or its operator would count the demand pod as one of its own.
func demandOwner(first *v1.Pod) metav1.OwnerReference {
	if !workload.IsTemplate(first) {
		return metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: first.Name, UID: first.UID, Controller: new(true)}
	}
	owner := first.OwnerReferences[0]
	owner.Controller = nil
	return owner
}

// resourcesOf sets limits too, which extended resources and some quotas demand.
func resourcesOf(size resource.List) v1.ResourceRequirements {
	list := v1.ResourceList{}
	for _, amount := range size {
		switch amount.Name {
		case resource.PodsName:
		case resource.VCoreName:
			list[v1.ResourceCPU] = *apiresource.NewMilliQuantity(amount.Value, apiresource.DecimalSI)
		default:
			list[v1.ResourceName(amount.Name)] = *apiresource.NewQuantity(resource.RoundedUp(amount.Name, amount.Value), apiresource.BinarySI)
		}
	}
	return v1.ResourceRequirements{Requests: list, Limits: list}
}

// keepRulesAmongMembers rewrites the spread and affinity by which members select
// each other, so that demand pods select each other in the same way.
func keepRulesAmongMembers(pod, model *v1.Pod) {
	each := &metav1.LabelSelector{MatchLabels: map[string]string{demandKey: pod.Labels[demandKey]}}
	selectsMembers := func(text *metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(text)
		return err == nil && selector.Matches(labels.Set(model.Labels))
	}
	for _, spread := range model.Spec.TopologySpreadConstraints {
		if selectsMembers(spread.LabelSelector) {
			spread.LabelSelector = each
			spread.MatchLabelKeys = nil
		}
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, spread)
	}
	if pod.Spec.Affinity == nil {
		return
	}
	if a := pod.Spec.Affinity.PodAffinity; a != nil {
		for i, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			if selectsMembers(term.LabelSelector) {
				a.RequiredDuringSchedulingIgnoredDuringExecution[i] = v1.PodAffinityTerm{TopologyKey: term.TopologyKey, LabelSelector: each}
			}
		}
	}
	if a := pod.Spec.Affinity.PodAntiAffinity; a != nil {
		terms := &a.RequiredDuringSchedulingIgnoredDuringExecution
		for _, term := range slices.Clone(*terms) {
			if selectsMembers(term.LabelSelector) {
				*terms = append(*terms, v1.PodAffinityTerm{TopologyKey: term.TopologyKey, LabelSelector: each})
			}
		}
	}
}
