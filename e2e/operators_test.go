//go:build e2e && operators

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/scenario"
)

// operatorsModule is the folder of the module that fixes the operators' versions.
const operatorsModule = "operators"

// jobSetConfig keeps JobSet's controller on loopback, with the API server's certificate for its webhook.
const jobSetConfig = `apiVersion: config.jobset.x-k8s.io/v1alpha1
kind: Configuration
leaderElection: {leaderElect: false}
internalCertManagement: {enable: false}
metrics: {bindAddress: "0"}
health: {healthProbeBindAddress: "0"}
webhook: {host: %q, port: %s, certDir: %q}
`

func TestOperatorJobSet(t *testing.T) { testJobSet(t, "jobset.yaml", 1) }

func TestOperatorJobSetManaged(t *testing.T) { testJobSet(t, "jobset-managed.yaml", 0) }

func testJobSet(t *testing.T, story string, restarts int64) {
	cluster := StartCluster(t)
	program := cluster.installOperator(t, "sigs.k8s.io/jobset", "config/components/crd/bases")
	port := must(freePorts(1))(t)[0]
	config := filepath.Join(t.TempDir(), "config.yaml")
	succeed(t, os.WriteFile(config, fmt.Appendf(nil, jobSetConfig, loopback, port, cluster.dir), 0o600))
	must(cluster.Start(program, "--config="+config))(t)
	cluster.routeToJobSetWebhook(t, net.JoinHostPort(loopback, port))

	cluster.playWithOperator(t, story)
	status := cluster.statusOf(t, schema.GroupVersionResource{Group: "jobset.x-k8s.io", Version: "v1alpha2", Resource: "jobsets"}, "train")
	if restarted, _ := status["restarts"].(int64); status["terminalState"] != "Completed" || restarted != restarts {
		t.Errorf("the JobSet has %v, and is to have completed with %d restarts", status, restarts)
	}
}

func TestOperatorKubeRay(t *testing.T) { testKubeRay(t, "rayjob.yaml") }

func TestOperatorKubeRayManaged(t *testing.T) { testKubeRay(t, "rayjob-managed.yaml") }

func testKubeRay(t *testing.T, story string) {
	cluster := StartCluster(t)
	program := cluster.installOperator(t, "github.com/ray-project/kuberay/ray-operator", "config/crd/bases")
	// With the proxy it asks the API server for Ray's dashboard, and looks up no name of a Service.
	must(cluster.Start(program, "--batch-scheduler=yunikorn", "--use-kubernetes-proxy",
		"--enable-leader-election=false", "--metrics-addr=0", "--health-probe-bind-address=0"))(t)

	cluster.playWithOperator(t, story)
	status := cluster.statusOf(t, schema.GroupVersionResource{Group: "ray.io", Version: "v1", Resource: "rayjobs"}, "tune")
	if status["jobDeploymentStatus"] != "Running" {
		t.Errorf("the RayJob has %v, and is to be running", status)
	}
	job := must(cluster.Client.BatchV1().Jobs(metav1.NamespaceDefault).Get(t.Context(), "tune", metav1.GetOptions{}))(t)
	if job.Status.Failed != 0 {
		t.Errorf("the submitter's Job has %+v", job.Status)
	}
}

// installOperator builds a module's program, creates the definitions in one of its folders, and returns the program's path.
func (c *Cluster) installOperator(t *testing.T, module, definitions string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), filepath.Base(module))
	must(runGo(operatorsModule, "build", "-buildvcs=false", "-ldflags=-s", "-o", program, module))(t)
	source := strings.TrimSpace(string(must(runGo(operatorsModule, "list", "-m", "-f", "{{.Dir}}", module))(t)))

	client := must(dynamic.NewForConfig(c.Config))(t)
	api := client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	for _, path := range must(filepath.Glob(filepath.Join(source, definitions, "*.yaml")))(t) {
		definition := &unstructured.Unstructured{}
		succeed(t, yaml.Unmarshal(must(os.ReadFile(path))(t), definition))
		must(api.Create(t.Context(), definition, metav1.CreateOptions{}))(t)
		group, _, _ := unstructured.NestedString(definition.Object, "spec", "group")
		plural, _, _ := unstructured.NestedString(definition.Object, "spec", "names", "plural")
		awaitOperator(t, func() bool {
			_, lists, _ := c.Client.Discovery().ServerGroupsAndResources()
			return serves(lists, group, plural)
		})
	}
	return program
}

func serves(lists []*metav1.APIResourceList, group, plural string) bool {
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if resource.Name == plural && strings.HasPrefix(list.GroupVersion, group+"/") {
				return true
			}
		}
	}
	return false
}

func awaitOperator(t *testing.T, ready func() bool) {
	t.Helper()
	succeed(t, wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		return ready(), nil
	}))
}

// routeToJobSetWebhook has JobSets get their defaults, on which the controller relies.
func (c *Cluster) routeToJobSetWebhook(t *testing.T, address string) {
	t.Helper()
	must(c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(t.Context(), &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: named("jobset"),
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "mjobset.kb.io", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: new("https://" + address + "/mutate-jobset-x-k8s-io-v1alpha2-jobset"), CABundle: c.Config.CAData,
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{"jobset.x-k8s.io"}, APIVersions: []string{"v1alpha2"}, Resources: []string{"jobsets"}},
			}},
		}},
	}, metav1.CreateOptions{}))(t)
	awaitOperator(t, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
}

// playWithOperator plays a scenario with the chart's rights and policies, and checks that the workload's pods were one application.
func (c *Cluster) playWithOperator(t *testing.T, file string) {
	t.Helper()
	story := must(scenario.Parse(must(os.ReadFile(filepath.Join(operatorsModule, file)))(t)))(t)
	stage := c.installedStage(t, BuildAllot(t))
	applications := map[string]bool{}
	stage.AfterExpect = func() error {
		pods, err := c.Client.CoreV1().Pods(metav1.NamespaceDefault).List(t.Context(), metav1.ListOptions{
			LabelSelector: "set notin (later, urgent)", FieldSelector: "status.phase=Running",
		})
		if err != nil {
			return err
		}
		for i := range pods.Items {
			applications[applicationOf(t, &pods.Items[i])] = true
		}
		return nil
	}
	story.Test(t, stage)
	if len(applications) != 1 {
		t.Errorf("the workload's pods were in the applications %v", applications)
	}
}

func (c *Cluster) statusOf(t *testing.T, resource schema.GroupVersionResource, name string) map[string]any {
	t.Helper()
	client := must(dynamic.NewForConfig(c.Config))(t)
	object := must(client.Resource(resource).Namespace(metav1.NamespaceDefault).Get(t.Context(), name, metav1.GetOptions{}))(t)
	status, _ := object.Object["status"].(map[string]any)
	return status
}

// applicationOf reads the grant of a bound pod.
func applicationOf(t *testing.T, pod *v1.Pod) string {
	t.Helper()
	spec := translate.New([]string{scenario.SchedulerName}, translate.ByController).Pod(pod)
	if spec.Grant == nil {
		t.Fatalf("pod %s has no grant", pod.Name)
	}
	return spec.Grant.Application
}
