package translate

import (
	"maps"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

func demandOf(pod *v1.Pod) *explain.Demand {
	first := newTranslator().Pod(pod)
	return &explain.Demand{Gang: first.Gang(), Template: first.Member.Declares.Roles[0].Template, Role: "w"}
}

func TestADemandPodHasOnlyTheOptOutsOfItsMembers(t *testing.T) {
	first := annotated(taskGroupsKey, `[{"name": "w", "minMember": 2, "minResource": {"cpu": 1},
		"labels": {"sidecar.istio.io/inject": "false", "app": "false", "kuma.io/sidecar-injection": "enabled"},
		"annotations": {"vault.hashicorp.com/agent-inject": "false", "example.com/note": "none"}}]`)
	first.Annotations["linkerd.io/inject"] = "disabled"
	pod := DemandPod(demandOf(first))
	if got := slices.Sorted(maps.Keys(pod.Labels)); !slices.Equal(got, []string{demandKey, "sidecar.istio.io/inject"}) {
		t.Errorf("it has the labels %q", got)
	}
	if got := slices.Sorted(maps.Keys(pod.Annotations)); !slices.Equal(got, []string{"linkerd.io/inject", "vault.hashicorp.com/agent-inject"}) {
		t.Errorf("it has the annotations %q", got)
	}
	pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, v1.Container{Name: "proxy"})
	if newTranslator().Pod(pod) != nil {
		t.Error("with a sidecar it would be scheduled")
	}
}

func TestADemandPodSuitsJustTheNodesOfOpenPoolsThatItsMemberDoes(t *testing.T) {
	first := annotated(taskGroupsKey, `[{"name": "w", "minMember": 2, "minResource": {"cpu": 1}, "affinity": {"nodeAffinity":
		{"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
		{"matchExpressions": [{"key": "a", "operator": "Exists"}]}, {"matchExpressions": [{"key": "b", "operator": "Exists"}]}]}}}}]`)
	someLabels := func(least int) *rapid.Generator[map[string]string] {
		return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]string{"x", "y"}), least, 3)
	}
	rapid.Check(t, func(t *rapid.T) {
		demand := demandOf(first)
		for _, selector := range rapid.SliceOfN(someLabels(1), 0, 3).Draw(t, "pools") {
			demand.Pools = append(demand.Pools, queue.PoolSpec{Selector: selector})
		}
		demand.Closed = rapid.Uint64Range(0, 7).Draw(t, "closed") << 1
		node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: someLabels(0).Draw(t, "node")}}
		pool := 1 + slices.IndexFunc(demand.Pools, func(p queue.PoolSpec) bool { return p.Selects(node.Labels) })
		suitsMember, _ := nodeaffinity.GetRequiredNodeAffinity(Object(demand.Template)).Match(node)
		suits, err := nodeaffinity.GetRequiredNodeAffinity(DemandPod(demand)).Match(node)
		if want := suitsMember && demand.Closed&(1<<pool) == 0; err != nil || suits != want {
			t.Errorf("the node of pool %d suits it: %t, want %t (%v)", pool, suits, want, err)
		}
	})
}
