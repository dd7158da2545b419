//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// lastRelease is the commit that the changelog's upgrade steps start from.
const lastRelease = "c05ad0e"

const upgradedQueues = `partitions:
  - name: default
    placementrules: [{name: provided}]
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: batch, resources: {guaranteed: {vcore: 4}, max: {vcore: 8}}}
          - {name: web, resources: {guaranteed: 25%}}
`

// buildLastRelease returns a checkout of it, with its program at the top.
func buildLastRelease(t *testing.T) string {
	if exec.Command("git", "cat-file", "-e", lastRelease+"^{commit}").Run() != nil {
		t.Skipf("this checkout's history lacks %s", lastRelease)
	}
	dir := t.TempDir()
	unpack := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", `git -C .. archive "$0" | tar -x -C "$1"`, lastRelease, dir)
	if output, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	must(runGo(dir, "build", "-buildvcs=false", "-o", "allot-old", "./cmd/allot"))(t)
	return dir
}

func coresIn(queue, cores string, meta *metav1.ObjectMeta, spec *v1.PodSpec) {
	if meta.Labels == nil {
		meta.Labels = map[string]string{}
	}
	meta.Labels["queue"] = queue
	spec.Containers[0].Resources.Requests = v1.ResourceList{"cpu": resource.MustParse(cores)}
}

func (a *admitting) submitCores(t *testing.T, name, queue, cores string, annotations map[string]string) *v1.Pod {
	pod := tenantPod(nil)
	pod.Name = name
	pod.Annotations = annotations
	coresIn(queue, cores, &pod.ObjectMeta, &pod.Spec)
	return must(a.ann.CoreV1().Pods("team").Create(t.Context(), pod, metav1.CreateOptions{}))(t)
}

// fillQueues takes root.batch to its max with a pod, a Job, and a gang that has room held. It also starts a Deployment.
func (a *admitting) fillQueues(t *testing.T) {
	job := tenantJob("train", nil)
	job.Spec.Parallelism = new(int32(3))
	coresIn("root.batch", "1", &job.Spec.Template.ObjectMeta, &job.Spec.Template.Spec)
	must(a.ann.BatchV1().Jobs("team").Create(t.Context(), job, metav1.CreateOptions{}))(t)
	deployment := tenantDeployment("serve", nil)
	deployment.Spec.Replicas = new(int32(2))
	coresIn("root.web", "1", &deployment.Spec.Template.ObjectMeta, &deployment.Spec.Template.Spec)
	must(a.bob.AppsV1().Deployments("team").Create(t.Context(), deployment, metav1.CreateOptions{}))(t)
	a.submitCores(t, "lone", "root.batch", "2", nil)
	a.submitCores(t, "driver", "root.batch", "1", gangMember("driver"))
	awaitThat(t, "seven pods are bound", func() bool {
		return len(must(a.Client.CoreV1().Pods("team").List(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName!="}))(t).Items) == 7
	})
}

func gangMember(role string) map[string]string {
	return map[string]string{
		"yunikorn.apache.org/app-id":          "spark",
		"yunikorn.apache.org/task-group-name": role,
		"yunikorn.apache.org/task-groups": `[{"name":"driver","minMember":1,"minResource":{"cpu":"1"}},` +
			`{"name":"executor","minMember":1,"minResource":{"cpu":"2"}}]`,
	}
}

func (a *admitting) awaitReason(t *testing.T, pod *v1.Pod, reason string) {
	t.Helper()
	awaitThat(t, pod.Name+" waits as "+reason, func() bool {
		conditions := must(a.Client.CoreV1().Pods("team").Get(t.Context(), pod.Name, metav1.GetOptions{}))(t).Status.Conditions
		return len(conditions) > 0 && conditions[0].Reason == reason
	})
}

// standing says of each of the tenants' pods which it is, where it is, and whether it is ending.
func (a *admitting) standing(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pod := range must(a.Client.CoreV1().Pods("team").List(t.Context(), metav1.ListOptions{}))(t).Items {
		all[pod.Name] = fmt.Sprint(pod.UID, " ", pod.Spec.NodeName, " ", pod.Status.Phase, " ", pod.DeletionTimestamp)
	}
	return all
}

// wantNoEviction also sees attempts that have failed.
func (c *Cluster) wantNoEviction(t *testing.T) {
	for line := range bytes.Lines(must(os.ReadFile(c.logPath("audit")))(t)) {
		var event struct {
			Verb, RequestURI string
			ObjectRef        struct{ Resource, Subresource string }
		}
		whole := json.Unmarshal(line, &event) == nil
		if target := event.ObjectRef; whole && target.Resource == "pods" && (event.Verb == "delete" || target.Subresource == "eviction") {
			t.Errorf("%s %s", event.Verb, event.RequestURI)
		}
	}
}

// rollOut replaces the programs as their Deployments would: the new scheduler stands by until the old one has gone.
func (a *admitting) rollOut(t *testing.T, program string, webhook, scheduler *Process) (newWebhook, newScheduler *Process) {
	a.allot = program
	webhook.Kill()
	newWebhook = a.startWebhook(t)
	newScheduler = must(a.Start(program, a.args(t, "allot")...))(t)
	succeed(t, scheduler.Signal(syscall.SIGTERM))
	succeed(t, scheduler.Wait())
	return newWebhook, newScheduler
}

func TestUpgradeFromTheLastRelease(t *testing.T) {
	checkout := buildLastRelease(t)
	old := filepath.Join(checkout, "allot-old")
	allot := BuildAllot(t)
	cluster := StartCluster(t)
	term := cluster.openTerminal(t, allot)
	term.env = append(term.env, "OLD="+checkout)
	port := must(freePorts(1))(t)[0]
	term.write(t, "queues.yaml", upgradedQueues)
	term.run(t, `helm install allot "$OLD/deploy" -n allot --create-namespace --set image.tag=1 --set-file queues=queues.yaml --set admission.port=`+port)
	a := cluster.installed(t, "allot").admit(t, old, port)
	webhook := a.startWebhook(t)
	scheduler := must(a.Start(old, a.args(t, "allot")...))(t)
	a.markReady(t)
	if !a.startControllers(t) {
		t.Skip("the control plane has no kube-controller-manager")
	}
	a.addNodeOfCores(t, "node-a", "8")
	a.addNodeOfCores(t, "node-b", "8")
	a.fillQueues(t)
	a.awaitReason(t, a.submitCores(t, "over", "root.batch", "1", nil), "QueueMax")
	term.run(t, `"$OLD/allot-old" snapshot --namespace allot old.json.gz`)
	before := a.standing(t)
	wantUndisturbed := func(when string) {
		t.Helper()
		now := a.standing(t)
		for name := range now {
			if strings.HasPrefix(name, "later-") {
				delete(now, name)
			}
		}
		if diff := cmp.Diff(before, now); diff != "" {
			t.Errorf("%s:\n%s", when, diff)
		}
		a.wantNoEviction(t)
	}

	t.Log(term.run(t, commandsIn(t, "CHANGELOG.md", "allot whatif")))
	upgrade, check, _ := strings.Cut(commandsIn(t, "CHANGELOG.md", "helm upgrade"), "\n")
	term.run(t, upgrade)
	a.awaitBound(t, a.submitCores(t, "later-old", "root.web", "1", nil)) // The old programs work under the new chart.
	webhook, scheduler = a.rollOut(t, allot, webhook, scheduler)
	a.awaitBound(t, a.submitCores(t, "later-new", "root.web", "1", nil))
	// The old pods and the hold still count, and the hold is still the gang's.
	a.awaitReason(t, a.submitCores(t, "later-over", "root.batch", "1", nil), "QueueMax")
	a.awaitBound(t, a.submitCores(t, "later-executor", "root.batch", "2", gangMember("executor")))
	wantUndisturbed("after the upgrade")
	wantText(t, "doctor's report", term.run(t, check), "has every right", "has the last good configuration", "The webhook answers")

	term.write(t, "raised.yaml", strings.Replace(upgradedQueues, "vcore: 8", "vcore: 9", 1))
	wantText(t, "the preview on the old snapshot", term.run(t, "allot whatif raised.yaml --snapshot old.json.gz"), "team/over")
	term.run(t, `for file in "$OLD"/examples/*.yaml "$OLD"/examples/traces/*.yaml "$OLD"/internal/config/testdata/accept/*.yaml; do allot config check "$file"; done
		allot config convert "$OLD/examples/capacity-scheduler.xml"
		cd "$OLD/examples/traces" && allot sim day.csv --nodes nodes.csv --config split.yaml`)

	// A rollback takes the new scheduler's rights before it has stopped.
	cluster.auditEnd = len(must(os.ReadFile(cluster.logPath("audit")))(t))
	term.run(t, "helm rollback allot -n allot")
	a.rollOut(t, old, webhook, scheduler)
	a.awaitBound(t, a.submitCores(t, "later-back", "root.web", "1", nil))
	wantUndisturbed("after the rollback")
}

func TestUpgradeDropsYuniKornsLabel(t *testing.T) {
	const flag = "--set podLabels.app=null"
	wantText(t, "the changelog", string(must(os.ReadFile("../CHANGELOG.md"))(t)), flag)
	term := StartCluster(t).openTerminal(t, "")
	const labelOf = "kubectl -n yunikorn get deployment allot -o jsonpath={.spec.template.metadata.labels}"
	term.run(t, "helm install allot ./deploy -n yunikorn --create-namespace --values deploy/values-yunikorn.yaml --set podLabels.app=yunikorn")
	wantText(t, "the labels", term.run(t, labelOf), `"app":`)
	term.run(t, "helm upgrade allot ./deploy -n yunikorn --reset-then-reuse-values "+flag)
	if got := term.run(t, labelOf); strings.Contains(got, `"app":`) {
		t.Errorf("the labels are %s", got)
	}
}
