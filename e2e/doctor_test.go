//go:build e2e

package e2e

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/doctor"
)

// wantFindings checks all that is not OK. Each is given as its severity, its check, and a part of its message or remedy.
func (a *admitting) wantFindings(t *testing.T, namespace string, want ...[3]string) {
	t.Helper()
	output, err := exec.Command(a.allot, "doctor", "--kubeconfig", a.Kubeconfig, "--namespace", namespace, "--patience=0s", "-o", "json").Output()
	if wantsError := slices.ContainsFunc(want, func(w [3]string) bool { return w[0] == "error" }); wantsError != (err != nil) {
		t.Errorf("it ended with %v", err)
	}
	var report struct{ Findings []doctor.Finding }
	succeed(t, json.Unmarshal(output, &report))
	for _, f := range report.Findings {
		i := slices.IndexFunc(want, func(w [3]string) bool {
			return w[0] == string(f.Severity) && w[1] == f.Check && strings.Contains(f.Message+f.Remedy, w[2]) && f.Remedy != ""
		})
		if i >= 0 {
			want = slices.Delete(want, i, i+1)
		} else if f.Severity != doctor.OK {
			t.Errorf("not expected: %+v", f)
		}
	}
	if len(want) > 0 {
		t.Errorf("not found: %q", want)
	}
}

func TestDoctor(t *testing.T) {
	a := startAdmitting(t, "allot", "--set-file", "queues=../examples/namespaces.yaml", "--set", "schedulerNames={allot,yunikorn}")
	ctx := t.Context()
	create := metav1.CreateOptions{}
	a.wantFindings(t, "allot",
		[3]string{"warning", "install", "0 of the scheduler's 2"}, [3]string{"error", "leader", "nothing is scheduled"},
		[3]string{"error", "admission", "mutatingwebhookconfiguration"}, [3]string{"error", "admission", "validatingwebhookconfiguration"})

	// The test does what the kubelet and the controllers would.
	webhook := a.startWebhook(t)
	must(a.Start(a.allot, a.args(t, "allot")...))(t)
	must(a.Client.AppsV1().Deployments("allot").Patch(ctx, "allot", types.MergePatchType,
		[]byte(`{"status":{"replicas":2,"readyReplicas":2}}`), metav1.PatchOptions{}, "status"))(t)
	must(a.Client.DiscoveryV1().EndpointSlices("allot").Create(ctx, &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Name: "ready", Labels: map[string]string{discoveryv1.LabelServiceName: "allot-webhook"}},
		AddressType: discoveryv1.AddressTypeFQDN, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"webhook.localhost"}}},
	}, create))(t)
	waiting := must(a.bob.CoreV1().Pods("team").Create(ctx, tenantPod(nil), create))(t)
	awaitThat(t, "allot has marked the pod", func() bool {
		return len(must(a.Client.CoreV1().Pods("team").Get(ctx, waiting.Name, metav1.GetOptions{}))(t).Status.Conditions) > 0
	})
	a.wantFindings(t, "allot")
	a.wantFindings(t, "plain", [3]string{"warning", "install", "allot doctor --namespace allot"},
		[3]string{"warning", "leader", "Nobody holds"}, [3]string{"warning", "configuration", "everyone may submit"})

	webhook.Kill() // Its endpoint stays ready, as behind a firewall.
	a.wantFindings(t, "allot", [3]string{"error", "admission", "gets no answer"})

	must(a.Client.CoreV1().Pods("plain").Create(ctx, tenantPod(func(pod *v1.Pod) { pod.Spec.SchedulerName = "volcano\x1b[2J" }), create))(t)
	must(a.Client.CoreV1().Pods("plain").Create(ctx, tenantPod(func(pod *v1.Pod) {
		pod.Labels["component"] = "yunikorn-scheduler"
		pod.Spec.NodeName = "node"
	}), create))(t)
	must(a.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, yunikornsWebhook("https://"+loopback+":"+a.port, nil), create))(t)
	must(a.Client.CoreV1().ConfigMaps("allot").Patch(ctx, "allot", types.MergePatchType, []byte(`{"data":{"queues.yaml":"partitions: [","log.level":"INFO"}}`), metav1.PatchOptions{}))(t)
	role := must(a.Client.RbacV1().ClusterRoles().Get(ctx, "allot", metav1.GetOptions{}))(t)
	for i, rule := range role.Rules {
		role.Rules[i].Resources = slices.DeleteFunc(rule.Resources, func(resource string) bool { return resource == "pods/eviction" })
	}
	must(a.Client.RbacV1().ClusterRoles().Update(ctx, role, metav1.UpdateOptions{}))(t)
	succeed(t, a.Client.CoreV1().Services("allot").Delete(ctx, "allot-webhook", metav1.DeleteOptions{}))
	succeed(t, a.Client.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(ctx, "allot-identity", metav1.DeleteOptions{}))
	a.wantFindings(t, "allot",
		[3]string{"error", "rights", "may not: create pods/eviction."}, [3]string{"error", "configuration", "malformed YAML"},
		[3]string{"warning", "configuration", "does not use log.level"},
		[3]string{"error", "rivals", "answers to the same name"}, [3]string{"warning", "pods", `"volcano\x1b[2J"`},
		[3]string{"error", "admission", "left over"}, [3]string{"error", "admission", "left over"},
		[3]string{"warning", "admission", "yunikorn-admission-controller-mutations"}, [3]string{"warning", "admission", "a pod can name any user"})
	text, _ := exec.Command(a.allot, "doctor", "--kubeconfig", a.Kubeconfig, "--namespace", "allot", "--patience=0s").CombinedOutput()
	t.Logf("\n%s", text)
	if !strings.Contains(string(text), "Remedy: kubectl -n allot edit configmap allot") {
		t.Error("the text lacks a remedy")
	}
}
