//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/scenario"
)

const besideKubeScheduler = `
about: >
  kube-scheduler evicts batch pods for an important pod of its own, while more batch work waits.
  The room goes to that pod, at the cost of no more victims than it needs.
queues: ""
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: batch, count: 16, cpu: 1, recreate: true}
  - expect: {bound: {batch: 8}, hold: 1s}
  - pods: {name: important, cpu: 6, priority: 1000000, spec: {schedulerName: default-scheduler}}
  - expect: {bound: {important: 1, batch: 2}, evicted: {batch: 6}, within: 45s}
  - finishSet: important
  - expect: {bound: {batch: 8}, hold: 1s}
`

func TestBesideKubeScheduler(t *testing.T) {
	cluster := StartCluster(t)
	program := filepath.Join(cluster.programs, "kube-scheduler")
	if !exists(program) {
		t.Skip("the control plane has no kube-scheduler")
	}
	must(cluster.Start(program, "--kubeconfig="+cluster.Kubeconfig, "--secure-port=0", "--bind-address="+loopback, "--leader-elect=false"))(t)
	must(scenario.Parse([]byte(besideKubeScheduler)))(t).Test(t, cluster.installedStage(t, BuildAllot(t)))
}

// The server does not validate what a Binding adds, and then refuses every update of the pod, an eviction's too.
const withFullAnnotations = `
about: A borrower whose annotations leave no room for the grant is evicted all the same.
queues: |
  partitions: [{queues: [{name: root, submitacl: "*", properties: {preemption.delay: 1s},
    queues: [{name: a, resources: {guaranteed: {vcore: 1}}}, {name: b}]}]}]
steps:
  - nodes: {name: node, cpu: 1}
  - pods: {name: borrower, queue: root.b, cpu: 1, annotations: {x: FILLER}}
  - expect: {bound: {borrower: 1}, hold: 1s}
  - pods: {name: owner, queue: root.a, cpu: 1}
  - expect: {bound: {owner: 1}, evicted: {borrower: 1}, hold: 1s}
`

func TestFullAnnotationsProtectNoPod(t *testing.T) {
	text := strings.Replace(withFullAnnotations, "FILLER", strings.Repeat("x", apivalidation.TotalAnnotationSizeLimitB-1), 1)
	must(scenario.Parse([]byte(text)))(t).Test(t, StartCluster(t).installedStage(t, BuildAllot(t)))
}

func TestGrantsAreGuardedWithoutAdmission(t *testing.T) {
	const refusal = "allot.dev/grant is the scheduler's own"
	ctx := t.Context()
	create := metav1.CreateOptions{}
	in := StartCluster(t).helmInstall(t, "allot", "--set", "admission.enabled=false")
	must(in.Client.RbacV1().Roles("default").Create(ctx, &rbacv1.Role{ObjectMeta: named("all"), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"*"}, Verbs: []string{"*"}},
	}}, create))(t)
	must(in.Client.RbacV1().RoleBindings("default").Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: named("all"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "all"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "bob"}},
	}, create))(t)
	room := v1.ResourceList{"pods": resource.MustParse("10")}
	must(in.Client.CoreV1().Nodes().Create(ctx, &v1.Node{ObjectMeta: named("node"), Status: v1.NodeStatus{Allocatable: room}}, create))(t)
	must(in.Start(BuildAllot(t), in.args(t, "allot")...))(t)

	bob := in.actAs(t, "bob").CoreV1()
	pods := bob.Pods("default")
	awaitThat(t, "bob may list pods", func() bool { return errorOf(pods.List(ctx, metav1.ListOptions{})) == nil })
	run := func(pod *v1.Pod) *v1.Pod {
		pod = must(pods.Create(ctx, pod, create))(t)
		awaitThat(t, "the pod is bound", func() bool {
			pod = must(pods.Get(ctx, pod.Name, metav1.GetOptions{}))(t)
			return pod.Spec.NodeName != ""
		})
		if grant := pod.Annotations[translate.GrantKey]; !strings.Contains(grant, ",uid="+string(pod.UID)+",") || !strings.Contains(grant, ",queue=root.default,") {
			t.Errorf("the grant of pod %s is %q", pod.UID, grant)
		}
		return pod
	}
	annotate := func(pod *v1.Pod, annotations string, subresource ...string) error {
		patch := []byte(`{"metadata":{"annotations":` + annotations + `}}`)
		return errorOf(pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: dryCreate.DryRun}, subresource...))
	}
	const forged = `{"allot.dev/grant":"v=1"}`
	bound := run(tenantPod(forAllot))
	unbound := must(pods.Create(ctx, tenantPod(nil), create))(t)
	awaitThat(t, "the policy is in force", func() bool { return annotate(bound, forged) != nil })
	for _, subresource := range [][]string{nil, {"status"}} {
		wantRefusal(t, "a change", annotate(bound, forged, subresource...), refusal)
		wantRefusal(t, "a removal", annotate(bound, `{"allot.dev/grant":null}`, subresource...), refusal)
		wantRefusal(t, "a removal of all", annotate(bound, "null", subresource...), refusal)
		wantRefusal(t, "an addition", annotate(unbound, forged, subresource...), refusal)
		succeed(t, annotate(bound, `{"other":"x"}`, subresource...))
		succeed(t, annotate(unbound, `{"other":"x"}`, subresource...))
	}

	binding := bindingOf(unbound.Name, "node")
	succeed(t, pods.Bind(ctx, binding, dryCreate))
	binding.Annotations = bound.Annotations
	wantRefusal(t, "a Binding", pods.Bind(ctx, binding, dryCreate), refusal)
	wantRefusal(t, "a Binding by its older route", bob.RESTClient().Post().Namespace("default").Resource("bindings").Body(binding).Do(ctx).Error(), refusal)

	// A copy is admitted, and gets a grant of its own.
	run(tenantPod(func(pod *v1.Pod) {
		forAllot(pod)
		pod.UID = bound.UID
		pod.Annotations = bound.Annotations
	}))
}
