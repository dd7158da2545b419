package scheduler_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	admissionv1beta1 "k8s.io/api/admissionregistration/v1beta1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// patchNewPods has admission set one field of the spec of each pod that is created through the API.
func (r rig) patchNewPods(field, value string) {
	r.t.Helper()
	var policy admissionv1beta1.MutatingAdmissionPolicy
	r.must(yaml.UnmarshalStrict(fmt.Appendf(nil, `
metadata: {name: patch}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/spec/%s", value: %s}]'}}]
`, field, value), &policy))
	r.must(r.Add(&policy, &admissionv1beta1.MutatingAdmissionPolicyBinding{
		ObjectMeta: policy.ObjectMeta, Spec: admissionv1beta1.MutatingAdmissionPolicyBindingSpec{PolicyName: policy.Name},
	}))
}

func (r rig) addSpecialNode(name string, cpu int, taints ...v1.Taint) {
	r.t.Helper()
	room := cores(cpu)
	room[v1.ResourcePods] = cores(100)[v1.ResourceCPU]
	r.must(r.Add(&v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"kind": "special"}},
		Spec:       v1.NodeSpec{Taints: taints}, Status: v1.NodeStatus{Allocatable: room},
	}))
}

// addSelectingDriver adds a driver of two executors, as admission would have left it.
func (r rig) addSelectingDriver(gates ...v1.PodSchedulingGate) {
	r.t.Helper()
	driver := member("driver", map[string]string{
		"yunikorn.apache.org/task-group-name": "driver",
		"yunikorn.apache.org/task-groups": `[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
			{"name": "executor", "minMember": 2, "minResource": {"cpu": "1"}}]`,
	})
	driver.Spec.NodeSelector = map[string]string{"kind": "special"}
	driver.Spec.SchedulingGates = gates
	r.must(r.Add(driver))
}

func (r rig) onCreation(fault func() mockcluster.Fault) {
	r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
		if request.Verb != "create" || request.Resource != "pods" || request.Subresource != "" {
			return mockcluster.Fault{}
		}
		return fault()
	})
}

func TestMissingMembersGetTheSelectorThatAdmissionAdds(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.patchNewPods("nodeSelector", `{"kind": "special"}`)
		r.addNode("plain", 8)
		r.addSpecialNode("first", 2)
		r.start(false)
		r.addSelectingDriver()
		r.expectBound(time.Minute, "gang", 0)
		r.addSpecialNode("second", 1)
		r.expectBound(time.Second, "gang", 1)
	})
}

func TestARestartKeepsTheTurnOfAGangThatNeedsAdmissionsToleration(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.patchNewPods("tolerations", `[Object.spec.tolerations{operator: "Exists"}]`)
		r.onCreation(func() mockcluster.Fault { return mockcluster.Fault{Delay: time.Second} })
		r.addNode("plain", 1)
		r.addSpecialNode("tainted", 2, v1.Taint{Key: "special", Effect: v1.TaintEffectNoSchedule})
		r.addDriver(2)
		r.start(false)
		r.expectBound(1100*time.Millisecond, "gang", 1)
		if got := r.Requests()["patch pods/status"]; got != 0 {
			t.Errorf("the driver was told %d times that it has no room", got)
		}
	})
}

func TestAProbeThatIsNotAnsweredDelaysAGangOnlyBriefly(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.onCreation(func() mockcluster.Fault { return mockcluster.Fault{Delay: time.Minute} })
		r.addSpecialNode("node", 3)
		r.start(false)
		r.addSelectingDriver()
		r.expectBound(time.Second, "gang", 0)
		r.expectBound(1100*time.Millisecond, "gang", 1)
	})
}

// The rig fails a test in which the self-audit finds a difference. The gate is lifted just before the audit comes to the pod.
func TestTheSelfAuditExcusesAPodThatWaitsForAProbe(t *testing.T) {
	for after := 19 * time.Second; after < 23*time.Second; after += 700 * time.Millisecond {
		onMock(t, mockcluster.Options{}, func(r rig) {
			r.onCreation(func() mockcluster.Fault { return mockcluster.Fault{Delay: time.Minute} })
			r.addSpecialNode("node", 3)
			r.addSelectingDriver(v1.PodSchedulingGate{Name: "shut"})
			r.start(false)
			time.Sleep(after)
			r.must(mockcluster.Update(r.Cluster, "default", "driver", func(pod *v1.Pod) { pod.Spec.SchedulingGates = nil }))
			r.expectBound(10*time.Second, "gang", 1)
		})
	}
}

func TestARefusedProbeIsSentAgain(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		var allowed atomic.Bool
		r.patchNewPods("tolerations", `[Object.spec.tolerations{operator: "Exists"}]`)
		r.onCreation(func() (fault mockcluster.Fault) {
			if !allowed.Load() {
				fault.Err = apierrors.NewForbidden(v1.Resource("pods"), "", errors.New("exceeded quota"))
			}
			return fault
		})
		r.addNode("plain", 1)
		r.addSpecialNode("tainted", 2, v1.Taint{Key: "special", Effect: v1.TaintEffectNoSchedule})
		r.start(false)
		r.addDriver(2)
		r.expectBound(time.Minute, "gang", 0)
		allowed.Store(true)
		r.expectBound(time.Minute, "gang", 1)
		r.expectDemand(time.Second, 0)
	})
}

func TestDemandExcludesAClosedPool(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.must(r.Add(&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: "yunikorn-configs"}, Data: map[string]string{"queues.yaml": `
partitions:
  - name: default
    nodepools: [{name: special, selector: {kind: special}, exclusive: true}]
    placementrules: [{name: fixed, value: root.a}]
    queues: [{name: root, submitacl: "*", queues: [{name: a}]}]
`}}))
		r.addNode("plain", 1)
		r.addSpecialNode("special", 2)
		r.addPods("job", 5, 0)
		r.start(false)
		r.expectBound(time.Second, "job", 1)
		r.expectDemand(time.Second, 2) // An autoscaler sees the other two by their marks.
		r.addDriver(3)
		r.expectDemand(2*time.Second, 5)
		for _, pod := range mockcluster.List[v1.Pod](r.Cluster, "default") {
			for _, node := range mockcluster.List[v1.Node](r.Cluster, "") {
				suits, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
				if translate.IsDemand(pod) && suits != (node.Name == "plain") {
					t.Errorf("node %s suits %s: %t", node.Name, pod.Name, suits)
				}
			}
		}
		r.addNode("bought", 4)
		r.expectBound(time.Second, "job", 5)
		r.expectDemand(time.Second, 4) // The driver is now the one that is hidden.
	})
}
