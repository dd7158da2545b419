//go:build e2e

package e2e

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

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
	a.markReady(t)
	waiting := must(a.bob.CoreV1().Pods("team").Create(ctx, tenantPod(nil), create))(t)
	awaitThat(t, "allot has marked the pod", func() bool {
		return len(must(a.Client.CoreV1().Pods("team").Get(ctx, waiting.Name, metav1.GetOptions{}))(t).Status.Conditions) > 0
	})
	a.wantFindings(t, "allot")
	a.wantFindings(t, "plain", [3]string{"warning", "install", "allot doctor --namespace allot"},
		[3]string{"warning", "leader", "Nobody holds"}, [3]string{"warning", "configuration", "everyone may submit"},
		[3]string{"warning", "rights", "not known without its Deployment"})
	t.Run("a tenant is told of no error", func(t *testing.T) {
		kubeconfig := must(clientcmd.LoadFromFile(a.Kubeconfig))(t)
		kubeconfig.AuthInfos["admin"].Impersonate = "bob"
		kubeconfig.AuthInfos["admin"].ImpersonateGroups = []string{"tenants"}
		term := a.openTerminal(t, a.allot)
		term.write(t, "bob", string(must(clientcmd.Write(*kubeconfig))(t)))
		term.write(t, "carol", strings.Replace(string(must(clientcmd.Write(*kubeconfig))(t)), "- tenants", "- strangers", 1))
		for _, args := range []string{"bob -n allot", "bob -n team", "carol -n allot", "carol -n team"} {
			wantText(t, "the report", term.run(t, "allot doctor --kubeconfig "+args), "Not checked")
		}
	})

	webhook.Kill() // Its endpoint stays ready, as behind a firewall.
	a.wantFindings(t, "allot", [3]string{"error", "admission", "gets no answer"})

	must(a.Client.CoreV1().Pods("plain").Create(ctx, tenantPod(func(pod *v1.Pod) { pod.Spec.SchedulerName = "volcano\x1b[2J" }), create))(t)
	// Both have YuniKorn's labels, and only the first has its rights.
	for _, account := range []string{"yunikorn-admin", "default"} {
		must(a.Client.CoreV1().Pods("plain").Create(ctx, tenantPod(func(pod *v1.Pod) {
			pod.Labels["component"] = "yunikorn-scheduler"
			pod.Spec.NodeName = "node"
			pod.Spec.ServiceAccountName = account
		}), create))(t)
	}
	a.openTerminal(t, a.allot).run(t, "kubectl create clusterrolebinding yunikorn --clusterrole system:kube-scheduler --serviceaccount plain:yunikorn-admin")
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
		[3]string{"warning", "admission", "yunikorn-admission-controller-mutations"}, [3]string{"warning", "admission", "a pod can name any user"},
		[3]string{"warning", "admission", "may route allot's own pods"}, [3]string{"warning", "configuration", "--force-conflicts"})
	text, _ := exec.Command(a.allot, "doctor", "--kubeconfig", a.Kubeconfig, "--namespace", "allot", "--patience=0s").CombinedOutput()
	t.Logf("\n%s", text)
	if !strings.Contains(string(text), "Remedy: Mend the file, and then: helm upgrade allot") {
		t.Error("the text lacks a remedy")
	}
}
