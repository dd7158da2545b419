package translate

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestLikePodsShareADeclarationEvenIfTheyShareNoMemory(t *testing.T) {
	translator := newTranslator()
	pod := annotated(taskGroupsKey, twoWorkers, roleKey, "w")
	if translator.Pod(pod).Member.Declares != translator.Pod(pod.DeepCopy()).Member.Declares {
		t.Error("a copy of a pod has a declaration of its own")
	}
}

func TestPodsThatShareOnlySomeMemoryAreToldApart(t *testing.T) {
	translator := newTranslator()
	oneCore := v1.Container{Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse("1")}}}
	first := annotated(taskGroupsKey, twoWorkers, roleKey, "w")
	first.Spec.Containers = []v1.Container{oneCore, oneCore}
	translator.Pod(first)

	second := *first
	second.Spec.Containers = first.Spec.Containers[:1]
	second.Spec.NodeSelector = map[string]string{"zone": "east"}
	spec := translator.Pod(&second)
	if got, want := spec.Request.String(), newTranslator().Pod(&second).Request.String(); got != want {
		t.Errorf("the second pod asks for %s, want %s", got, want)
	}
	if got := Object(spec.Member.Declares.Roles[0].Template).Spec.NodeSelector; got["zone"] != "east" {
		t.Errorf("the second pod's template selects %v, want its own zone", got)
	}
}
