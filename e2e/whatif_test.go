//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/scenario"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/whatif"
)

const (
	whatifStory = `
about: A borrower fills the cluster, one team waits, and another has no queue.
queues: |
  partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: a}, {name: b}]}]}]
steps:
  - nodes: {name: node, count: 2, cpu: 4}
  - pods: {name: borrower, queue: root.a, count: 8, cpu: 1, annotations: {note: hidden}}
  - expect: {bound: {borrower: 8}}
  - pods: {name: owner, queue: root.b, count: 3, cpu: 1}
  - pods: {name: picky, queue: root.b, cpu: 1, spec: {nodeSelector: {zone: none}}}
  - pods: {name: stray, queue: root.c, cpu: 1}
  - expect: {reason: {owner: {Unschedulable: 3}, stray: {ApplicationRefused: 1}}}
`
	whatifQueues = `partitions:
- queues:
  - name: root
    submitacl: '*'
    properties: {preemption.delay: 1s}
    queues:
    - {name: a, resources: {guaranteed: 25%}}
    - {name: b, resources: {guaranteed: 50%}}
    - {name: c, resources: {guaranteed: 25%}}
`
)

// whatifReader returns the kubeconfig of a user who has the role from the manual, and no other right.
func whatifReader(t *testing.T, cluster *Cluster) string {
	t.Helper()
	manual := must(os.ReadFile("../docs/whatif.md"))(t)
	var role rbacv1.ClusterRole
	must(0, yaml.UnmarshalStrict(regexp.MustCompile("(?s)```yaml\n(apiVersion: rbac.*?)```").FindSubmatch(manual)[1], &role))(t)
	must(cluster.Client.RbacV1().ClusterRoles().Create(t.Context(), &role, metav1.CreateOptions{}))(t)
	must(cluster.Client.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "reader"}},
	}, metav1.CreateOptions{}))(t)

	kubeconfig := must(clientcmd.LoadFromFile(cluster.Kubeconfig))(t)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	kubeconfig.AuthInfos["admin"].Impersonate = "reader"
	must(0, clientcmd.WriteToFile(*kubeconfig, path))(t)
	client := kubernetes.NewForConfigOrDie(must(clientcmd.BuildConfigFromFlags("", path))(t))
	must(0, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		return err == nil, nil
	}))(t)
	if _, err := client.CoreV1().ConfigMaps("default").Create(t.Context(), &v1.ConfigMap{}, metav1.CreateOptions{}); !apierrors.IsForbidden(err) {
		t.Fatalf("the reader's write ended with %v", err)
	}
	return path
}

// whatifStates returns what the cluster has made of each pod, in the words of a preview.
func whatifStates(t *testing.T, cluster *Cluster) map[string]string {
	t.Helper()
	states := map[string]string{}
	for _, pod := range must(cluster.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{}))(t).Items {
		states[pod.Name] = "on " + pod.Spec.NodeName
		if pod.Spec.NodeName != "" {
			continue
		}
		for _, condition := range pod.Status.Conditions {
			states[pod.Name] = "waits: " + condition.Reason
		}
	}
	return states
}

func TestWhatifComesTrue(t *testing.T) {
	cluster := StartCluster(t)
	allot := BuildAllot(t)
	dir := t.TempDir()
	next := filepath.Join(dir, "new.yaml")
	saved := filepath.Join(dir, "cluster.json")
	reader := whatifReader(t, cluster)
	must(0, os.WriteFile(next, []byte(whatifQueues), 0o600))(t)
	run := func(args ...string) []byte {
		var complaints strings.Builder
		cmd := exec.Command(allot, args...)
		cmd.Env = []string{"KUBECONFIG=" + reader}
		cmd.Stderr = &complaints
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, &complaints)
		}
		return out
	}
	preview := func(args ...string) (report whatif.Report) {
		must(0, json.Unmarshal(run(append([]string{"whatif", next, "--scheduler-name", scenario.SchedulerName, "-o", "json"}, args...)...), &report))(t)
		return report
	}
	check := func() {
		want := whatifStates(t, cluster)
		report := preview()
		run("snapshot", saved)
		t.Logf("%s", run("whatif", next, "--scheduler-name", scenario.SchedulerName))
		if diff := cmp.Diff(want, whatifStates(t, cluster)); diff != "" || len(report.Notes) > 0 {
			t.Fatalf("the preview has the notes %q, or changed the cluster\n%s", report.Notes, diff)
		}
		if diff := cmp.Diff(report.Pods, preview("--snapshot", saved).Pods); diff != "" {
			t.Errorf("the snapshot previews otherwise\n%s", diff)
		}
		if strings.Contains(string(must(os.ReadFile(saved))(t)), "hidden") {
			t.Error("the snapshot holds an annotation that scheduling does not read")
		}
		counts := map[scheduler.Course]int{}
		for _, pod := range report.Pods {
			counts[pod.After.State]++
			switch pod.After.State {
			case scheduler.Starts:
				want[pod.Name] = "on " + pod.After.Node
			case scheduler.Evicted:
				delete(want, pod.Name)
			default:
				want[pod.Name] = "waits: " + pod.After.Reason
			}
		}
		if counts[scheduler.Starts] != 4 || counts[scheduler.Evicted] != 4 || len(report.Applications) != 1 {
			t.Fatalf("the preview has %v and %v; want 4 starts, 4 evictions and one application", counts, report.Applications)
		}

		configMaps := cluster.Client.CoreV1().ConfigMaps(scenario.Namespace)
		configMap := must(configMaps.Get(t.Context(), scenario.ConfigMap, metav1.GetOptions{}))(t)
		configMap.Data["queues.yaml"] = whatifQueues
		must(configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{}))(t)
		const rounds = 10 // for which it must stay true
		var diff string
		steady := 0
		if wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 45*time.Second, true, func(context.Context) (bool, error) {
			steady++
			diff = cmp.Diff(want, whatifStates(t, cluster))
			if diff != "" {
				steady = 0
			}
			return steady == rounds, nil
		}) != nil {
			t.Errorf("the preview did not come true\n%s", diff)
		}
	}
	stage := cluster.Stage(allot, "run", "--scheduler-name", scenario.SchedulerName, "--listen", "127.0.0.1:0")
	expectations := 0
	stage.AfterExpect = func() error {
		expectations++
		if expectations == 2 {
			check()
		}
		return nil
	}
	must(scenario.Parse([]byte(whatifStory)))(t).Test(t, stage)
}
