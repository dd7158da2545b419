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

// IsDemand reports whether a pod only shows autoscalers a member that does not exist yet.
func IsDemand(pod *v1.Pod) bool {
	return len(pod.Spec.Containers) == 1 && pod.Spec.Containers[0].Name == demandContainer
}

// DemandStem is how the names of a role's demand pods begin. It is the same after a restart.
func DemandStem(demand *explain.Demand) string {
	sum := sha256.Sum256([]byte(demand.Gang.UID + " " + demand.Template.Request.String() + " " + demand.Role))
	return demandContainer + "-" + hex.EncodeToString(sum[:8])
}

// DemandPod returns a demand pod, without a name. It has only what decides which
// node a member needs. It has none of the member's labels, by which an operator,
// a Service or a disruption budget would count it as one.
func DemandPod(demand *explain.Demand) *v1.Pod {
	first := GangObject(demand.Gang)
	model := Object(demand.Template)
	own := map[string]string{demandKey: DemandStem(demand)}
	container := v1.Container{
		Name: demandContainer, Image: demandImage, Resources: resourcesOf(demand.Template.Request), Ports: hostPorts(model),
		SecurityContext: &v1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &v1.Capabilities{Drop: []v1.Capability{"ALL"}},
		},
	}
	const noUser = 65535
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: first.Namespace, Labels: own,
			OwnerReferences: []metav1.OwnerReference{demandOwner(first)},
		},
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
	each := &metav1.LabelSelector{MatchLabels: pod.Labels}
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
