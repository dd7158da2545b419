package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

// setLabel names the set of a pod or a node.
const setLabel = "set"

// demandSet has the scheduler's demand pods.
const demandSet = "demand"

func setOf(pod *v1.Pod) string {
	if pod.Labels[demandLabel] != "" {
		return demandSet
	}
	return pod.Labels[setLabel]
}

// resources adds the size to a list, leaving out what is zero.
func (s Size) resources(list v1.ResourceList) v1.ResourceList {
	for name, amount := range (v1.ResourceList{v1.ResourceCPU: s.CPU, v1.ResourceMemory: s.Memory, "nvidia.com/gpu": s.GPU}) {
		if !amount.IsZero() {
			list[name] = amount
		}
	}
	return list
}

func (s *NodeSet) node(index int) *v1.Node {
	node := &v1.Node{}
	node.Name = s.Name + "-" + strconv.Itoa(index)
	node.Labels = map[string]string{setLabel: s.Name, v1.LabelHostname: node.Name}
	maps.Copy(node.Labels, s.Labels)
	node.Spec.Taints = s.Taints
	node.Status.Capacity = s.resources(v1.ResourceList{
		v1.ResourceMemory: resource.MustParse("64Gi"),
		v1.ResourcePods:   resource.MustParse("110"),
	})
	node.Status.Allocatable = node.Status.Capacity
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}
	return node
}

func (s *PodSet) pod(index int) (*v1.Pod, error) {
	pod := &v1.Pod{Spec: s.podSpec()}
	pod.Namespace = s.namespace()
	pod.Name = s.Name + "-" + strconv.Itoa(index)
	pod.Labels = map[string]string{setLabel: s.Name, "index": strconv.Itoa(index), "applicationId": cmp.Or(s.App, s.Name)}
	if s.Queue != "" {
		pod.Labels["queue"] = s.Queue
	}
	pod.Annotations = map[string]string{}
	if s.User != "" {
		identity, err := json.Marshal(struct {
			User   string   `json:"user"`
			Groups []string `json:"groups"`
		}{s.User, s.Groups})
		if err != nil {
			return nil, err
		}
		pod.Annotations["yunikorn.apache.org/user.info"] = string(identity)
	}
	maps.Copy(pod.Labels, s.Labels)
	maps.Copy(pod.Annotations, s.Annotations)
	if s.Owner != nil {
		pod.OwnerReferences = append(pod.OwnerReferences, *s.Owner)
	}
	return pod, nil
}

func (s *PodSet) podSpec() v1.PodSpec {
	spec := s.Spec.DeepCopy()
	spec.SchedulerName = cmp.Or(spec.SchedulerName, SchedulerName)
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, "default")
	if s.Priority != 0 {
		spec.PriorityClassName = s.priorityClass()
	}
	if s.Claim != nil {
		spec.ResourceClaims = append(spec.ResourceClaims, v1.PodResourceClaim{Name: "gpu", ResourceClaimTemplateName: &s.Name})
	}
	if len(spec.Containers) == 0 {
		spec.Containers = append(spec.Containers, v1.Container{Name: "main", Image: "none"})
	}
	if size := s.resources(v1.ResourceList{}); len(size) > 0 {
		main := &spec.Containers[0].Resources
		main.Requests = size
		main.Limits = size
	}
	// Every real pod has such a volume under a name of its own, which must not make like pods look different.
	token := v1.Volume{Name: "kube-api-access-" + rand.String(5)}
	token.Projected = &v1.ProjectedVolumeSource{
		Sources: []v1.VolumeProjection{{ServiceAccountToken: &v1.ServiceAccountTokenProjection{Path: "token"}}},
	}
	spec.Volumes = append(spec.Volumes, token)
	return *spec
}

func (s *PodSet) namespace() string     { return cmp.Or(s.Namespace, metav1.NamespaceDefault) }
func (s *PodSet) priorityClass() string { return fmt.Sprint("p", s.Priority) }

func (p *player) addNodes(ctx context.Context, set *NodeSet) error {
	for i := range max(set.Count, 1) {
		node, err := p.client.CoreV1().Nodes().Create(ctx, set.node(i), metav1.CreateOptions{})
		if err == nil && set.GPUs != nil {
			err = p.publishGPUs(ctx, node.Name, set.GPUs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *player) addPods(ctx context.Context, set *PodSet) error {
	if err := p.ensureNamespace(ctx, set.namespace()); err != nil {
		return err
	}
	if set.Priority != 0 {
		class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: set.priorityClass()}, Value: set.Priority}
		if err := orExists(p.client.SchedulingV1().PriorityClasses().Create(ctx, class, metav1.CreateOptions{})); err != nil {
			return err
		}
	}
	if set.Claim != nil {
		if err := p.addClaimTemplate(ctx, set); err != nil {
			return err
		}
	}
	for range max(set.Count, 1) {
		if err := p.addPod(ctx, set); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) addPod(ctx context.Context, set *PodSet) error {
	pod, err := set.pod(p.nextIndex(set))
	if err != nil {
		return err
	}
	pod, err = p.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	p.noteWrite(pod)
	return nil
}

func (p *player) ensureNamespace(ctx context.Context, name string) error {
	return orExists(p.client.CoreV1().Namespaces().Create(ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))
}

// orExists takes the results of a creation, and is content if the object was there.
func orExists(_ any, err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
