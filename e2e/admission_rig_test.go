//go:build e2e

package e2e

import (
	"encoding/json"
	"encoding/pem"
	"net"
	"path/filepath"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	identityKey = "yunikorn.apache.org/user.info"
	bossStamp   = `{"user":"boss","groups":["admins"]}`
)

var dryCreate = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// admitting is an installation whose webhook the API server calls, and its tenants. The namespace team is routed.
type admitting struct {
	*installation
	allot, port string
	ann, bob    kubernetes.Interface
}

func startAdmitting(t *testing.T, namespace string, helmArgs ...string) *admitting {
	t.Helper()
	allot := BuildAllot(t)
	port := must(freePorts(1))(t)[0]
	return StartCluster(t).helmInstall(t, namespace, append(helmArgs, "--set", "admission.port="+port)...).admit(t, allot, port)
}

// admit needs the port that the webhook was installed with.
func (in *installation) admit(t *testing.T, allot, port string) *admitting {
	t.Helper()
	a := &admitting{installation: in, allot: allot, port: port}
	// The API server then dials loopback, and still checks the certificate against the Service's name.
	must(a.Client.CoreV1().Services(a.namespace).Patch(t.Context(), "allot-webhook", types.MergePatchType,
		[]byte(`{"spec":{"type":"ExternalName","externalName":"`+loopback+`"}}`), metav1.PatchOptions{}))(t)
	a.addNamespace(t, "team", map[string]string{"allot.dev/route": "true"})
	a.addNamespace(t, "plain", nil)

	role := &rbacv1.ClusterRole{ObjectMeta: named("tenant"), Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"", "apps", "batch"}, Verbs: []string{"*"},
		Resources: []string{"pods", "pods/status", "replicationcontrollers", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs"},
	}}}
	must(a.Client.RbacV1().ClusterRoles().Create(t.Context(), role, metav1.CreateOptions{}))(t)
	must(a.Client.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("tenant"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "tenant"}, Subjects: []rbacv1.Subject{{Kind: "Group", Name: "tenants"}},
	}, metav1.CreateOptions{}))(t)
	a.ann = a.actAs(t, "ann@example.com", "tenants", `CN=R&D <"é">,O=a\b`)
	a.bob = a.actAs(t, "bob", "tenants")
	awaitThat(t, "the policies are in force", func() bool {
		err := tryPod(t, a.bob, "kube-system", func(pod *v1.Pod) { pod.Labels["allot.dev/demand"] = "x" })
		return err != nil && strings.Contains(err.Error(), "allot-pods")
	})
	return a
}

func (c *Cluster) actAs(t *testing.T, user string, groups ...string) kubernetes.Interface {
	config := rest.CopyConfig(c.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return must(kubernetes.NewForConfig(config))(t)
}

func (a *admitting) actAsController(t *testing.T, name string) kubernetes.Interface {
	return a.actAs(t, "system:serviceaccount:kube-system:"+name)
}

// startWebhook returns once the API server gets its answers.
func (a *admitting) startWebhook(t *testing.T, extra ...string) *Process {
	t.Helper()
	webhook := must(a.Start(a.allot, a.args(t, "allot-webhook", append(extra, "--listen="+net.JoinHostPort(loopback, a.port))...)...))(t)
	awaitThat(t, "the webhook answers", func() bool {
		pod, err := a.bob.CoreV1().Pods("team").Create(t.Context(), tenantPod(nil), dryCreate)
		return err == nil && submitter(pod) == "bob"
	})
	return webhook
}

// startControllers runs kube-controller-manager, and reports whether the control plane has one.
func (a *admitting) startControllers(t *testing.T) bool {
	program := filepath.Join(a.programs, "kube-controller-manager")
	if !exists(program) {
		return false
	}
	must(a.Start(program, "--kubeconfig="+a.Kubeconfig, "--secure-port=0", "--bind-address="+loopback, "--leader-elect=false",
		"--use-service-account-credentials", "--controllers=job,deployment,replicaset"))(t)
	return true
}

// yunikornsWebhook is registered as YuniKorn's admission controller does it, for pods.
func yunikornsWebhook(url string, certificate []byte) *registrationv1.MutatingWebhookConfiguration {
	return &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: named("yunikorn-admission-controller-mutations"),
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:          "admission-webhook.yunikorn.mutate-pods",
			ClientConfig:  registrationv1.WebhookClientConfig{URL: &url, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})},
			FailurePolicy: new(registrationv1.Ignore), SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}
}

func tenantPod(change func(*v1.Pod)) *v1.Pod {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-", Labels: map[string]string{}, Annotations: map[string]string{}},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "main", Image: "work"}}},
	}
	if change != nil {
		change(pod)
	}
	return pod
}

func tryPod(t *testing.T, who kubernetes.Interface, namespace string, change func(*v1.Pod)) error {
	return errorOf(who.CoreV1().Pods(namespace).Create(t.Context(), tenantPod(change), dryCreate))
}

func forAllot(pod *v1.Pod) { pod.Spec.SchedulerName = "allot" }

func asBoss(pod *v1.Pod) {
	pod.Spec.SchedulerName = "allot"
	pod.Annotations[identityKey] = bossStamp
}

func submitter(object metav1.Object) string {
	var info struct{ User string }
	_ = json.Unmarshal([]byte(object.GetAnnotations()[identityKey]), &info)
	return info.User
}

func tenantJob(name string, annotations map[string]string) *batchv1.Job {
	template := v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Spec: tenantPod(nil).Spec}
	template.Spec.RestartPolicy = v1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: named(name), Spec: batchv1.JobSpec{Template: template}}
}

func tenantDeployment(name string, annotations map[string]string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: annotations}, Spec: tenantPod(nil).Spec},
	}}
}

// tryWorkloads submits one of each kind as a dry run, and returns the stored template or the refusal.
func tryWorkloads(t *testing.T, who kubernetes.Interface, namespace string, annotations map[string]string, check func(kind string, stored *v1.PodTemplateSpec, err error)) {
	ctx := t.Context()
	apps := who.AppsV1()
	batch := who.BatchV1()
	name := named("tried")
	spec := tenantDeployment("tried", annotations).Spec
	job := tenantJob("tried", annotations)
	deployment, err := apps.Deployments(namespace).Create(ctx, &appsv1.Deployment{ObjectMeta: name, Spec: spec}, dryCreate)
	check("Deployment", &deployment.Spec.Template, err)
	replicas, err := apps.ReplicaSets(namespace).Create(ctx, &appsv1.ReplicaSet{ObjectMeta: name, Spec: appsv1.ReplicaSetSpec{Selector: spec.Selector, Template: spec.Template}}, dryCreate)
	check("ReplicaSet", &replicas.Spec.Template, err)
	stateful, err := apps.StatefulSets(namespace).Create(ctx, &appsv1.StatefulSet{ObjectMeta: name, Spec: appsv1.StatefulSetSpec{Selector: spec.Selector, Template: spec.Template}}, dryCreate)
	check("StatefulSet", &stateful.Spec.Template, err)
	daemons, err := apps.DaemonSets(namespace).Create(ctx, &appsv1.DaemonSet{ObjectMeta: name, Spec: appsv1.DaemonSetSpec{Selector: spec.Selector, Template: spec.Template}}, dryCreate)
	check("DaemonSet", &daemons.Spec.Template, err)
	old, err := who.CoreV1().ReplicationControllers(namespace).Create(ctx, &v1.ReplicationController{ObjectMeta: name, Spec: v1.ReplicationControllerSpec{Template: &spec.Template}}, dryCreate)
	check("ReplicationController", old.Spec.Template, err)
	cron, err := batch.CronJobs(namespace).Create(ctx, &batchv1.CronJob{ObjectMeta: name, Spec: batchv1.CronJobSpec{Schedule: "@daily", JobTemplate: batchv1.JobTemplateSpec{Spec: job.Spec}}}, dryCreate)
	check("CronJob", &cron.Spec.JobTemplate.Spec.Template, err)
	job, err = batch.Jobs(namespace).Create(ctx, job, dryCreate)
	check("Job", &job.Spec.Template, err)
}

func wantRefusal(t *testing.T, what string, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got %v, want a refusal with %q", what, err, part)
	}
}
