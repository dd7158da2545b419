//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const forgery = "may not submit as another user"

// TestAdmission lets the webhook fail open, so that with it down nothing but the policies refuses.
func TestAdmission(t *testing.T) {
	a := startAdmitting(t, "allot", "--set", "admission.failurePolicy=Ignore", "--set", "admission.trustedUsers={operator}",
		"--set", "admission.defaultSchedulerNames={default-scheduler,gke.io/optimize-utilization-scheduler}")
	webhook := a.startWebhook(t)
	t.Run("routing", a.testRouting)
	t.Run("workloads", a.testWorkloads)
	t.Run("controllers", a.testControllers)
	t.Run("configuration", a.testConfiguration)

	pod := must(a.ann.CoreV1().Pods("team").Create(t.Context(), tenantPod(nil), metav1.CreateOptions{}))(t)
	must(a.ann.AppsV1().Deployments("team").Create(t.Context(), tenantDeployment("anns", nil), metav1.CreateOptions{}))(t)
	t.Run("forgery with the webhook up", func(t *testing.T) { a.testForgery(t, pod.Name) })
	webhook.Kill()
	t.Run("forgery with the webhook down", func(t *testing.T) {
		a.testForgery(t, pod.Name)
		wantRefusal(t, "the label", tryPod(t, a.bob, "team", func(pod *v1.Pod) {
			pod.Spec.SchedulerName = "allot"
			pod.Labels["yunikorn.apache.org/username"] = "boss"
		}), forgery)
		wantRefusal(t, "other groups", tryPod(t, a.bob, "team", func(pod *v1.Pod) {
			pod.Spec.SchedulerName = "allot"
			pod.Annotations[identityKey] = `{"user":"bob","groups":["admins"]}`
		}), forgery)
		wantRefusal(t, "new code under the old user", a.patchDeployment(t, a.bob, "anns", newImage), forgery)
		succeed(t, a.patchDeployment(t, a.bob, "anns", `{"spec":{"replicas":0}}`))
	})
	t.Run("other ways past a quota", a.testPlacement)
	t.Run("the scheduler's own pods", a.testSchedulersRights)
}

func (a *admitting) testRouting(t *testing.T) {
	for _, c := range []struct{ namespace, names, gets, user string }{
		{"team", "", "allot", "ann@example.com"},
		{"team", "gke.io/optimize-utilization-scheduler", "allot", "ann@example.com"},
		{"team", "third", "third", ""},
		{"plain", "", "default-scheduler", ""},
		{"plain", "allot", "allot", "ann@example.com"},
	} {
		pod := must(a.ann.CoreV1().Pods(c.namespace).Create(t.Context(), tenantPod(func(pod *v1.Pod) { pod.Spec.SchedulerName = c.names }), dryCreate))(t)
		if pod.Spec.SchedulerName != c.gets || submitter(pod) != c.user {
			t.Errorf("%+v: got %s and %v", c, pod.Spec.SchedulerName, pod.Annotations)
		}
	}
}

const newImage = `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"other"}]}}}}`

func (a *admitting) patchDeployment(t *testing.T, who kubernetes.Interface, name, patch string) error {
	return errorOf(who.AppsV1().Deployments("team").Patch(t.Context(), name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}))
}

func (a *admitting) testWorkloads(t *testing.T) {
	tryWorkloads(t, a.ann, "team", nil, func(kind string, stored *v1.PodTemplateSpec, err error) {
		if err != nil || submitter(stored) != "ann@example.com" {
			t.Errorf("%s: %v, %v", kind, err, stored)
		}
	})
	deployments := a.bob.AppsV1().Deployments("team")
	must(a.ann.AppsV1().Deployments("team").Create(t.Context(), tenantDeployment("edited", nil), metav1.CreateOptions{}))(t)
	want := func(after, user string, err error) {
		t.Helper()
		succeed(t, err)
		if got := submitter(&must(deployments.Get(t.Context(), "edited", metav1.GetOptions{}))(t).Spec.Template); got != user {
			t.Errorf("after %s the user is %q, want %q", after, got, user)
		}
	}
	want("scaling", "ann@example.com", a.patchDeployment(t, a.bob, "edited", `{"spec":{"replicas":0}}`))
	want("a replace", "ann@example.com", errorOf(deployments.Update(t.Context(), tenantDeployment("edited", nil), metav1.UpdateOptions{})))
	want("a new image", "bob", a.patchDeployment(t, a.bob, "edited", newImage))
}

func (a *admitting) testControllers(t *testing.T) {
	job := must(a.ann.BatchV1().Jobs("team").Create(t.Context(), tenantJob("train", nil), metav1.CreateOptions{}))(t)
	selectors := []string{"job-name=train"}
	if a.startControllers(t) {
		must(a.ann.AppsV1().Deployments("team").Create(t.Context(), tenantDeployment("serve", nil), metav1.CreateOptions{}))(t)
		selectors = append(selectors, "app=serve")
	} else {
		t.Log("the control plane has no kube-controller-manager, so the test acts as the Job controller")
		pod := &v1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
		pod.GenerateName = "train-"
		must(a.actAsController(t, "job-controller").CoreV1().Pods("team").Create(t.Context(), pod, metav1.CreateOptions{}))(t)
	}
	for _, selector := range selectors {
		var pods []v1.Pod
		awaitThat(t, "a pod has "+selector, func() bool {
			pods = must(a.Client.CoreV1().Pods("team").List(t.Context(), metav1.ListOptions{LabelSelector: selector}))(t).Items
			return len(pods) > 0
		})
		if pod := pods[0]; len(pods) > 1 || submitter(&pod) != "ann@example.com" || pod.Spec.SchedulerName != "allot" {
			t.Errorf("of %d pods, %s has %v and %s", len(pods), pod.Name, pod.Annotations, pod.Spec.SchedulerName)
		}
	}
}

func (a *admitting) testConfiguration(t *testing.T) {
	const bad = "partitions:\n- name: default\n  queues:\n  - name: root\n    submitacl: '*'\n    queues: [{name: a, resources: {max: {memory: lots}}}]\n"
	check := exec.Command(a.allot, "config", "check", "-")
	check.Stdin = strings.NewReader(bad)
	report, _ := check.Output()
	message, ok := strings.CutPrefix(strings.TrimSpace(string(report)), "<stdin>")
	if !ok {
		t.Fatalf("config check said %q", report)
	}
	try := func(namespace, name, text string) error {
		configMap := &v1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"queues.yaml": text}}
		return errorOf(a.Client.CoreV1().ConfigMaps(namespace).Create(t.Context(), configMap, dryCreate))
	}
	wantRefusal(t, "a bad configuration", try("allot", "allot", bad), "queues.yaml"+message)
	succeed(t, try("allot", "allot", strings.Replace(bad, "lots", "1Gi", 1)))
	succeed(t, try("allot", "draft", bad))
	succeed(t, try("team", "allot", bad))
}

// testForgery needs a pod of Ann's, and her Deployment anns.
func (a *admitting) testForgery(t *testing.T, pod string) {
	for _, namespace := range []string{"team", "plain"} {
		wantRefusal(t, "a pod in "+namespace, tryPod(t, a.bob, namespace, asBoss), forgery)
		tryWorkloads(t, a.bob, namespace, map[string]string{identityKey: bossStamp}, func(kind string, _ *v1.PodTemplateSpec, err error) {
			wantRefusal(t, kind+" in "+namespace, err, forgery)
		})
	}
	annotations := fmt.Sprintf(`{"annotations":{%q:%q}}`, identityKey, bossStamp)
	wantRefusal(t, "a template's user", a.patchDeployment(t, a.bob, "anns", `{"spec":{"template":{"metadata":`+annotations+`}}}`), forgery)
	for _, metadata := range []string{annotations, `{"annotations":null}`, `{"labels":{"yunikorn.apache.org/username":"boss"}}`} {
		for _, subresource := range [][]string{nil, {"status"}} {
			_, err := a.bob.CoreV1().Pods("team").Patch(t.Context(), pod, types.MergePatchType, []byte(`{"metadata":`+metadata+`}`), metav1.PatchOptions{}, subresource...)
			wantRefusal(t, fmt.Sprint(metadata, subresource), err, "the user of a pod cannot be changed")
		}
	}
	must(a.bob.CoreV1().Pods("team").Patch(t.Context(), pod, types.MergePatchType, []byte(`{"metadata":{"labels":{"queue":"other"}}}`), metav1.PatchOptions{}))(t)
	succeed(t, tryPod(t, a.actAs(t, "operator", "tenants"), "team", asBoss))
	succeed(t, tryPod(t, a.actAsController(t, "job-controller"), "team", asBoss))
}

func (a *admitting) testPlacement(t *testing.T) {
	pinned := func(scheduler string) func(*v1.Pod) {
		return func(pod *v1.Pod) {
			pod.Spec.SchedulerName = scheduler
			pod.Spec.NodeName = "node"
		}
	}
	wantRefusal(t, "nodeName", tryPod(t, a.bob, "plain", pinned("allot")), "would pass every quota")
	wantRefusal(t, "nodeName under a third name", tryPod(t, a.bob, "team", pinned("third")), "would pass every quota")
	wantRefusal(t, "nodeName through a Job", tryPod(t, a.actAsController(t, "job-controller"), "team", pinned("allot")), "would pass every quota")
	succeed(t, tryPod(t, a.bob, "plain", pinned("")))
	succeed(t, tryPod(t, a.Client, "team", pinned("allot")))
	succeed(t, tryPod(t, a.actAs(t, "system:node:node", "system:nodes", "tenants"), "team", pinned("")))

	owners := []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", UID: "1"}}
	daemon := func(pod *v1.Pod) {
		pod.Spec.SchedulerName = "allot"
		pod.OwnerReferences = owners
	}
	wantRefusal(t, "a DaemonSet as owner", tryPod(t, a.bob, "team", daemon), "DaemonSet as its owner")
	pods := a.bob.CoreV1().Pods("team")
	pod := must(pods.Create(t.Context(), tenantPod(forAllot), metav1.CreateOptions{}))(t)
	pod.OwnerReferences = owners
	wantRefusal(t, "a DaemonSet as owner, later", errorOf(pods.Update(t.Context(), pod, metav1.UpdateOptions{})), "DaemonSet as its owner")
	pod = must(a.actAsController(t, "daemon-set-controller").CoreV1().Pods("team").Create(t.Context(), tenantPod(daemon), metav1.CreateOptions{}))(t)
	pod.Labels = map[string]string{"seen": "yes"}
	must(pods.Update(t.Context(), pod, metav1.UpdateOptions{}))(t)

	wantRefusal(t, "allot's priority", tryPod(t, a.bob, "team", func(pod *v1.Pod) { pod.Spec.PriorityClassName = "allot" }), "for allot's own pods")
}

func (a *admitting) testSchedulersRights(t *testing.T) {
	scheduler := a.actAs(t, "system:serviceaccount:allot:allot")
	demand := func(pod *v1.Pod) {
		pod.Name = "allot-demand-0123456789abcdef-0"
		pod.Labels["allot.dev/demand"] = "true"
		pod.Spec.AutomountServiceAccountToken = new(false)
		pod.Spec.SchedulerName = "allot"
		pod.Spec.Containers[0].Name = "allot-demand"
	}
	pods := scheduler.CoreV1().Pods("team")
	// The Job controller takes its finalizer off any pod that has no controller.
	team := must(a.Client.CoreV1().Namespaces().Get(t.Context(), "team", metav1.GetOptions{}))(t)
	pod := tenantPod(demand)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: team.Name, UID: team.UID, Controller: new(true)}}
	pod = must(pods.Create(t.Context(), pod, metav1.CreateOptions{}))(t)
	wantRefusal(t, "a tenant's demand pod", tryPod(t, a.bob, "team", func(pod *v1.Pod) { pod.Labels["allot.dev/demand"] = "true" }), "the scheduler's own")
	wantRefusal(t, "one without the label", tryPod(t, a.bob, "team", func(pod *v1.Pod) { demand(pod); clear(pod.Labels) }), "the scheduler's own")
	for name, change := range map[string]func(*v1.Pod){
		"no label":                 func(pod *v1.Pod) { clear(pod.Labels) },
		"a token":                  func(pod *v1.Pod) { pod.Spec.AutomountServiceAccountToken = nil },
		"a name that can be bound": func(pod *v1.Pod) { pod.Name = "other" },
		"a node":                   func(pod *v1.Pod) { pod.Spec.NodeName = "node" },
		"an account":               func(pod *v1.Pod) { pod.Spec.ServiceAccountName = "admin" },
		"a claim": func(pod *v1.Pod) {
			claim := &v1.PersistentVolumeClaimVolumeSource{ClaimName: "c"}
			pod.Spec.Volumes = []v1.Volume{{Name: "v", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: claim}}}
		},
		"the host": func(pod *v1.Pod) { pod.Spec.HostPID = true },
	} {
		wantRefusal(t, name, tryPod(t, scheduler, "team", func(pod *v1.Pod) { demand(pod); change(pod) }), "only demand pods")
	}
	succeed(t, tryPod(t, scheduler, "team", func(pod *v1.Pod) {
		demand(pod)
		pod.Name += "1"
		pod.Spec.Containers = append(pod.Spec.Containers, v1.Container{Name: "proxy", Image: "none"})
		pod.Spec.InitContainers = []v1.Container{{Name: "route", Image: "none"}}
		pod.Spec.Volumes = []v1.Volume{{Name: "v"}}
	}))
	binding := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: v1.ObjectReference{Name: "node"}}
	wantRefusal(t, "the scheduler's binding", pods.Bind(t.Context(), binding, metav1.CreateOptions{}), "never bound")
	wantRefusal(t, "an administrator's binding", a.Client.CoreV1().Pods("team").Bind(t.Context(), binding, metav1.CreateOptions{}), "never bound")
	wantRefusal(t, "a binding by the older path",
		a.Client.CoreV1().RESTClient().Post().Namespace("team").Resource("bindings").Body(binding).Do(t.Context()).Error(), "never bound")
	patch := func(text string) error {
		return errorOf(pods.Patch(t.Context(), pod.Name, types.StrategicMergePatchType, []byte(text), metav1.PatchOptions{}))
	}
	succeed(t, patch(`{"metadata":{"annotations":{"allot.dev/gang-formed":"true"}}}`))
	wantRefusal(t, "an image", patch(`{"spec":{"containers":[{"name":"allot-demand","image":"other"}]}}`), "neither the spec")
	wantRefusal(t, "an annotation", patch(`{"metadata":{"annotations":{"example.com/a":"b"}}}`), "only its own annotations")
	wantRefusal(t, "a finalizer", patch(`{"metadata":{"finalizers":["example.com/keep"]}}`), "only its own annotations")
	wantRefusal(t, "an owner", patch(`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"p","uid":"u"}]}}`), "only its own annotations")
	const track = `"finalizers":["batch.kubernetes.io/job-tracking"]`
	wantRefusal(t, "tracking a pod with no mark", patch(`{"metadata":{`+track+`}}`), "only as it removes the mark")
	mark := `"annotations":{"allot.dev/untracked":"` + string(pod.UID) + `"}`
	succeed(t, patch(`{"metadata":{`+mark+`}}`))
	succeed(t, patch(`{"metadata":{`+track+`,"annotations":{"allot.dev/untracked":null}}}`))
	wantRefusal(t, "untracking with no mark", patch(`{"metadata":{"finalizers":null}}`), "only as it marks the pod")
	succeed(t, patch(`{"metadata":{"finalizers":null,`+mark+`}}`))
}

// TestAdmissionWithADeadWebhook has the default values, and never starts the webhook.
func TestAdmissionWithADeadWebhook(t *testing.T) {
	a := startAdmitting(t, "allot")
	wantRefusal(t, "a routed namespace", tryPod(t, a.bob, "team", nil), "failed calling webhook")
	wantRefusal(t, "a pod that names allot", tryPod(t, a.bob, "plain", forAllot), "failed calling webhook")
	succeed(t, tryPod(t, a.bob, "plain", nil))
	succeed(t, tryPod(t, a.bob, "team", func(pod *v1.Pod) { pod.Spec.SchedulerName = "third" }))
	succeed(t, tryPod(t, a.actAsController(t, "job-controller"), "plain", asBoss))
	tryWorkloads(t, a.bob, "plain", nil, func(_ string, _ *v1.PodTemplateSpec, err error) { succeed(t, err) })

	for _, namespace := range []string{"kube-system", "allot"} {
		must(a.Client.CoreV1().Namespaces().Patch(t.Context(), namespace, types.MergePatchType,
			[]byte(`{"metadata":{"labels":{"allot.dev/route":"true"}}}`), metav1.PatchOptions{}))(t)
	}
	must(a.Client.CoreV1().ConfigMaps("allot").Create(t.Context(), &v1.ConfigMap{ObjectMeta: named("allot")}, metav1.CreateOptions{}))(t)
	succeed(t, tryPod(t, a.bob, "kube-system", nil))
	for _, deployment := range must(a.Client.AppsV1().Deployments("allot").List(t.Context(), metav1.ListOptions{}))(t).Items {
		pod := &v1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
		pod.Name = deployment.Name
		pod = must(a.actAsController(t, "replicaset-controller").CoreV1().Pods("allot").Create(t.Context(), pod, dryCreate))(t)
		if pod.Spec.SchedulerName != v1.DefaultSchedulerName {
			t.Errorf("%s depends on %s", pod.Name, pod.Spec.SchedulerName)
		}
	}

	must(runHelm(t, a.Kubeconfig, "uninstall", "allot", "--namespace", "allot"))(t)
	api := a.Client.AdmissionregistrationV1()
	all := metav1.ListOptions{}
	if n := len(must(api.MutatingWebhookConfigurations().List(t.Context(), all))(t).Items) +
		len(must(api.ValidatingWebhookConfigurations().List(t.Context(), all))(t).Items) +
		len(must(api.ValidatingAdmissionPolicies().List(t.Context(), all))(t).Items) +
		len(must(api.ValidatingAdmissionPolicyBindings().List(t.Context(), all))(t).Items); n > 0 {
		t.Errorf("uninstalling leaves %d webhooks and policies", n)
	}
	awaitThat(t, "pods are admitted again", func() bool { return tryPod(t, a.bob, "team", nil) == nil })
}

func TestAdmissionWithYuniKornsSettings(t *testing.T) {
	a := startAdmitting(t, "yunikorn", "--values", chartDir+"/values-yunikorn.yaml")
	configMaps := a.Client.CoreV1().ConfigMaps("yunikorn")
	settings := must(configMaps.Create(t.Context(), &v1.ConfigMap{ObjectMeta: named("yunikorn-configs"), Data: map[string]string{
		"admissionController.filtering.bypassNamespaces":  "^plain$",
		"admissionController.accessControl.externalUsers": "^airflow-",
	}}, metav1.CreateOptions{}))(t)
	webhook := a.startWebhook(t)
	airflow := a.actAs(t, "airflow-worker", "tenants")
	admitted := func(namespace string) *v1.Pod {
		return must(a.bob.CoreV1().Pods(namespace).Create(t.Context(), tenantPod(nil), dryCreate))(t)
	}
	if pod := admitted("default"); pod.Spec.SchedulerName != "yunikorn" || pod.Labels["applicationId"] != "yunikorn-default-autogen" {
		t.Errorf("the pod has %s and %v", pod.Spec.SchedulerName, pod.Labels)
	}
	if pod := admitted("plain"); pod.Spec.SchedulerName != v1.DefaultSchedulerName {
		t.Errorf("a bypassed namespace is routed to %s", pod.Spec.SchedulerName)
	}
	must(a.Client.CoreV1().Namespaces().Patch(t.Context(), "plain", types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"yunikorn.apache.org/namespace.enableYuniKorn":"true"}}}`), metav1.PatchOptions{}))(t)
	awaitThat(t, "the annotation routes it", func() bool { return admitted("plain").Spec.SchedulerName == "yunikorn" })

	succeed(t, tryPod(t, airflow, "team", asBoss))
	wantRefusal(t, "a forged user", tryPod(t, a.bob, "team", asBoss), forgery)
	settings.Data["admissionController.accessControl.externalUsers"] = "("
	wantRefusal(t, "a bad setting", errorOf(configMaps.Update(t.Context(), settings, metav1.UpdateOptions{})), "externalUsers: error parsing regexp")
	settings.Data["admissionController.accessControl.externalUsers"] = ""
	must(configMaps.Update(t.Context(), settings, metav1.UpdateOptions{}))(t)
	awaitThat(t, "the trust is withdrawn", func() bool { return tryPod(t, airflow, "team", asBoss) != nil })

	t.Run("beside YuniKorn's webhook", a.testBesideYuniKornsWebhook)

	webhook.Kill()
	wantRefusal(t, "a forged user with the webhook down", tryPod(t, a.bob, "team", asBoss), "vouch.allot.dev")
	tryWorkloads(t, a.bob, "team", map[string]string{identityKey: bossStamp}, func(kind string, _ *v1.PodTemplateSpec, err error) {
		wantRefusal(t, kind+" with the webhook down", err, "vouch.allot.dev")
	})
	succeed(t, tryPod(t, a.bob, "team", forAllot))
	// YuniKorn's webhook may have stamped allot's own Deployments.
	tryWorkloads(t, a.bob, "yunikorn", map[string]string{identityKey: bossStamp}, func(_ string, _ *v1.PodTemplateSpec, err error) { succeed(t, err) })
	succeed(t, tryPod(t, a.actAsController(t, "job-controller"), "team", asBoss))
}

// testBesideYuniKornsWebhook has the two overlap, as they do during a switch. The stand-in has the rule that matters: it
// refuses a tenant's pod that comes with a stamp, and stamps the others in its own way.
func (a *admitting) testBesideYuniKornsWebhook(t *testing.T) {
	var asked atomic.Bool
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		asked.Store(true)
		if bytes.Contains(r.Object.Raw, []byte(identityKey)) {
			return admission.Denied("YuniKorn's webhook has met a stamp")
		}
		stamp := fmt.Sprintf(`"metadata":{"annotations":{%q:%q},`, identityKey, `{"user": "`+r.UserInfo.Username+`"}`)
		return admission.PatchResponseFromRaw(r.Object.Raw, bytes.Replace(r.Object.Raw, []byte(`"metadata":{`), []byte(stamp), 1))
	})})
	defer server.Close()
	registrations := a.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	registered := must(registrations.Create(t.Context(), yunikornsWebhook(server.URL, server.Certificate().Raw), metav1.CreateOptions{}))(t)
	awaitThat(t, "YuniKorn's webhook is called", func() bool { _ = tryPod(t, a.bob, "team", nil); return asked.Load() })
	if pod, err := a.bob.CoreV1().Pods("team").Create(t.Context(), tenantPod(nil), dryCreate); err != nil || submitter(pod) != "bob" {
		t.Errorf("%v, with %v", err, pod.Annotations)
	}
	succeed(t, registrations.Delete(t.Context(), registered.Name, metav1.DeleteOptions{}))
}
