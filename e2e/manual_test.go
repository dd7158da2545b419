//go:build e2e

package e2e

import (
	"net"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	installPage = "docs/install.md"
	// doubtfulQueues load, with a warning.
	doubtfulQueues = "partitions: [{queues: [{name: a, submitacl: '*', resources: {max: {vcores: 1}}}]}]"
)

// remedyWith returns the command in doctor's output that has some words.
func remedyWith(t *testing.T, term *terminal, words string) string {
	t.Helper()
	output, _ := term.try(t, "allot doctor --namespace allot") // With no scheduler it finds errors too.
	command := regexp.MustCompile(`(helm|kubectl) .*` + regexp.QuoteMeta(words) + `.*`).FindString(output)
	if command == "" {
		t.Fatalf("doctor advises nothing with %q:\n%s", words, output)
	}
	return command
}

func TestManualOperating(t *testing.T) {
	cluster := StartCluster(t)
	term := cluster.openTerminal(t, BuildAllot(t))
	install := strings.Replace(commandsIn(t, installPage, "helm install"), "allot doctor", "true", 1)
	changeQueues := commandsIn(t, installPage, "--set-file queues=queues.yaml")
	removeEverything := commandsIn(t, installPage, "priorityclasses")
	inventory := func() string {
		return term.run(t, `kinds=$(kubectl api-resources --verbs=list -o name | grep -v '^events\|^namespaces\|^ipaddresses\|^componentstatuses' | paste -sd,)
			kubectl get "$kinds" -A -o name 2>/dev/null | { grep allot || true; }`)
	}
	term.run(t, install)

	t.Run("doctor's remedy leaves Helm working", func(t *testing.T) {
		term.write(t, "queues.yaml", doubtfulQueues)
		term.run(t, changeQueues)
		remedy := remedyWith(t, term, "queues.yaml")
		term.write(t, "queues.yaml", strings.Replace(doubtfulQueues, "vcores", "vcore", 1))
		term.run(t, remedy)
		wantText(t, "the queues", term.run(t, "kubectl -n allot get configmap allot -o yaml"), "{vcore: 1}")
		wantText(t, "the check of the values", term.run(t, "helm get values allot -n allot | allot config check -"), "is valid: 2 queues, 0 warnings")
		term.run(t, "helm rollback allot -n allot")
	})
	t.Run("doctor mends an edit beside Helm", func(t *testing.T) {
		term.run(t, `kubectl -n allot patch configmap allot -p '{"data":{"queues.yaml":""}}'`)
		if output, err := term.try(t, changeQueues); err == nil || !strings.Contains(output, "conflict") {
			t.Errorf("the upgrade ended with %v:\n%s", err, output)
		}
		term.run(t, remedyWith(t, term, "--force-conflicts"))
		term.write(t, "queues.yaml", doubtfulQueues)
		term.run(t, changeQueues)
	})
	t.Run("scheduling stays stopped", func(t *testing.T) {
		const replicas = "kubectl -n allot get deployment allot -o jsonpath={.spec.replicas}"
		term.run(t, commandsIn(t, installPage, "scheduler.replicas=0")+changeQueues)
		if got := term.run(t, replicas); got != "0" {
			t.Errorf("after a change of the queues there are %s replicas", got)
		}
		term.run(t, remedyWith(t, term, "replicas=2"))
		if got := term.run(t, replicas); got != "2" {
			t.Errorf("after doctor's remedy there are %s replicas", got)
		}
	})
	t.Run("a tenant can reach the scheduler after the first job", func(t *testing.T) {
		const mayReach = "for right in 'get lease/allot' 'create pods --subresource=portforward'; do kubectl -n allot auth can-i $right --as ann; done"
		if _, err := term.try(t, mayReach); err == nil {
			t.Error("a tenant can already")
		}
		// No webhook runs here to admit the job.
		term.run(t, "helm upgrade allot ./deploy -n allot --reset-then-reuse-values --set admission.failurePolicy=Ignore")
		term.run(t, commandsIn(t, installPage, "create job hello")+mayReach)
	})
	t.Run("Helm installs again after it has uninstalled", func(t *testing.T) {
		term.run(t, commandsIn(t, installPage, "helm uninstall")+install)
	})
	t.Run("nothing is left of a lost release", func(t *testing.T) {
		// A deleted namespace takes Helm's record and the Deployments with it.
		term.run(t, `kubectl -n allot delete secrets -l owner=helm
			kubectl -n allot delete deployments --all
			echo '{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{"name":"allot"}}' | kubectl -n allot create -f -`)
		output, _ := term.try(t, "allot doctor --namespace allot")
		wantText(t, "doctor's report", output, "An earlier installation has left objects")
		term.run(t, removeEverything)
		if left := inventory(); left != "" {
			t.Errorf("these are left:\n%s", left)
		}
	})
	t.Run("nothing is left of the plain manifests", func(t *testing.T) {
		term.run(t, commandsIn(t, installPage, "deploy/manifests/allot.yaml"))
		wantText(t, "the inventory", inventory(), "priorityclass.scheduling.k8s.io/allot", "role.rbac.authorization.k8s.io/allot-sign-in")
		term.run(t, removeEverything)
		if left := inventory(); left != "" {
			t.Errorf("these are left:\n%s", left)
		}
		term.run(t, install)
	})
}

func TestManualBackupAndRestore(t *testing.T) {
	const page = "docs/store.md"
	allot := BuildAllot(t)
	in := StartCluster(t).helmInstall(t, "allot", "--set", "admission.enabled=false,scheduler.insecure=true", "--set-file", "queues=../examples/namespaces.yaml")
	term := in.openTerminal(t, allot)
	address := net.JoinHostPort(loopback, must(freePorts(1))(t)[0])
	term.env = append(term.env, "ALLOT_SERVER=http://"+address)
	start := func() *Process {
		args := in.args(t, "allot", "--listen="+address, "--insecure=false") // On loopback it then takes orders from anyone.
		return must(in.Start(allot, args...))(t)
	}
	awaitOutput := func(command, part string) {
		t.Helper()
		awaitThat(t, command+" says "+part, func() bool {
			output, err := term.try(t, command)
			return err == nil && strings.Contains(output, part)
		})
	}
	in.addNodeOfCores(t, "node", "8")
	in.addNamespace(t, "team", nil)
	pod := must(in.Client.CoreV1().Pods("team").Create(t.Context(), tenantPod(forAllot), metav1.CreateOptions{}))(t)
	leader := start()
	in.awaitBound(t, pod)
	awaitOutput("allot usage", "root.team")
	term.run(t, "allot pause root.production; kubectl -n team delete pods --all --force")
	succeed(t, leader.Signal(syscall.SIGTERM))
	succeed(t, leader.Wait())
	wantText(t, "the stored copy", term.run(t, strings.Replace(commandsIn(t, page, "gunzip"), "allot doctor", "true", 1)), "name: production")

	const content = `kubectl -n allot get configmaps -o json | jq '.items[] | [.metadata.name, .data, .binaryData]'`
	before := term.run(t, content)
	term.run(t, commandsIn(t, page, "> store.json"))
	term.run(t, commandsIn(t, installPage, "helm uninstall")+commandsIn(t, installPage, "priorityclasses"))
	in.helmInstall(t, "allot", "--set", "admission.enabled=false,scheduler.insecure=true", "--set-file", "queues=../examples/namespaces.yaml")
	if term.run(t, content) == before {
		t.Fatal("nothing was lost")
	}
	term.run(t, commandsIn(t, page, "-f store.json"))
	if diff := cmp.Diff(before, term.run(t, content)); diff != "" {
		t.Errorf("the restored store differs:\n%s", diff)
	}
	start()
	awaitOutput("allot usage", "root.team")
	awaitOutput("allot doctor --namespace allot || true", "allot resume root.production")
	term.run(t, "helm rollback allot -n allot")
}

// TestManualSwitch has objects stand for YuniKorn, and plays the kubelet's part.
func TestManualSwitch(t *testing.T) {
	const page = "docs/yunikorn.md"
	ctx := t.Context()
	create := metav1.CreateOptions{}
	allot := BuildAllot(t)
	cluster := StartCluster(t)
	term := cluster.openTerminal(t, allot)
	cluster.addNamespace(t, "yunikorn", nil)
	cluster.addNodeOfCores(t, "node", "8")
	pods := cluster.Client.CoreV1().Pods("yunikorn")
	for _, name := range []string{"yunikorn-scheduler", "yunikorn-admission-controller"} {
		must(cluster.Client.AppsV1().Deployments("yunikorn").Create(ctx, tenantDeployment(name, nil), create))(t)
	}
	rival := must(pods.Create(ctx, tenantPod(func(pod *v1.Pod) {
		pod.Labels = map[string]string{"app": "yunikorn", "component": "yunikorn-scheduler"}
		pod.Spec.NodeName = "node"
	}), create))(t)
	ports := must(freePorts(2))(t)
	must(cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, yunikornsWebhook("https://"+loopback+":"+ports[0], nil), create))(t)
	term.run(t, `echo '{"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingWebhookConfiguration",
		"metadata":{"name":"yunikorn-admission-controller-validations"}}' | kubectl create -f -
		kubectl -n yunikorn create configmap yunikorn-configs --from-file=queues.yaml=examples/namespaces.yaml`)
	// YuniKorn gives no condition to a pod that a quota blocks.
	waiting := must(cluster.Client.CoreV1().Pods("default").Create(ctx, tenantPod(func(pod *v1.Pod) { pod.Spec.SchedulerName = "yunikorn" }), create))(t)

	const annotate = "kubectl annotate namespace yunikorn"
	wantText(t, "step 1", term.run(t, commandsIn(t, page, "config check")), "is valid", annotate)
	term.run(t, commandsIn(t, page, "allot whatif"))
	term.run(t, strings.TrimSpace(commandsIn(t, page, "helm install"))+" --set admission.port="+ports[1])
	a := cluster.installed(t, "yunikorn").admit(t, allot, ports[1])
	for _, name := range []string{"allot", "allot-webhook"} {
		own := must(cluster.Client.AppsV1().Deployments("yunikorn").Get(ctx, name, metav1.GetOptions{}))(t).Spec.Template.Labels
		if labels.SelectorFromSet(labels.Set{"app": "yunikorn"}).Matches(labels.Set(own)) {
			t.Errorf("YuniKorn's Service would select the pods of %s", name)
		}
	}
	a.startWebhook(t)
	must(a.Start(allot, a.args(t, "allot")...))(t)
	a.markReady(t)
	term.run(t, "kubectl -n yunikorn wait lease/allot --for=create --timeout=1m")
	const doctor = "allot doctor --namespace yunikorn --patience=0s"
	output := term.run(t, doctor)
	wantText(t, "doctor after step 3", output, "allot binds nothing yet", "once YuniKorn's scheduler has gone")
	if strings.Contains(output, annotate) {
		t.Errorf("step 3 has not kept YuniKorn's webhook away:\n%s", output)
	}

	succeed(t, pods.Delete(ctx, rival.Name, metav1.DeleteOptions{}))
	wantText(t, "doctor while YuniKorn ends", term.run(t, doctor), "is shutting down")
	step4 := strings.TrimSpace(commandsIn(t, page, "--replicas=0")) + " --patience=0s"
	kubelet := "(sleep 2; kubectl -n yunikorn delete pod " + rival.Name + " --force) &\n"
	wantText(t, "step 4", term.run(t, kubelet+step4), "Neither YuniKorn's scheduler nor a second allot runs")
	cluster.awaitBound(t, waiting)
}

// TestManualOnTheSubmitter has the rows of docs/admission.md in which another's name is admitted.
func TestManualOnTheSubmitter(t *testing.T) {
	a := startAdmitting(t, "allot", "--set", "admission.failurePolicy=Ignore")
	webhook := a.startWebhook(t)
	labelled := func(pod *v1.Pod) { pod.Labels["yunikorn.apache.org/username"] = "boss" }
	annotated := func(pod *v1.Pod) { pod.Annotations[identityKey] = bossStamp }
	want := func(namespace string, change func(*v1.Pod), scheduler, user string) *v1.Pod {
		t.Helper()
		pod := must(a.bob.CoreV1().Pods(namespace).Create(t.Context(), tenantPod(change), metav1.CreateOptions{}))(t)
		if pod.Spec.SchedulerName != scheduler || submitter(pod) != user {
			t.Errorf("got %s and %q, want %s and %q", pod.Spec.SchedulerName, submitter(pod), scheduler, user)
		}
		return pod
	}
	want("team", labelled, "allot", "bob")
	want("team", func(pod *v1.Pod) { annotated(pod); pod.Spec.SchedulerName = "third" }, "third", "boss")
	left := want("plain", annotated, v1.DefaultSchedulerName, "boss")
	must(a.bob.CoreV1().Pods("plain").Patch(t.Context(), left.Name, types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`), metav1.PatchOptions{}))(t)
	wantRefusal(t, "the annotation", tryPod(t, a.bob, "team", annotated), forgery)

	webhook.Kill()
	want("team", annotated, v1.DefaultSchedulerName, "boss")
	wantRefusal(t, "the annotation on a pod for allot", tryPod(t, a.bob, "team", asBoss), forgery)
}
