//go:build e2e

package e2e

import (
	"net"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TestControlsWithTheChartsRights has an owner, two kinds of administrator and a stranger give each order.
// The stranger has every right in the application's namespace.
func TestControlsWithTheChartsRights(t *testing.T) {
	const account = "system:serviceaccount:"
	allot := BuildAllot(t)
	address := net.JoinHostPort(loopback, must(freePorts(1))(t)[0])
	in := StartCluster(t).helmInstall(t, "allot", "--set", "admission.enabled=false")
	ctx, create := t.Context(), metav1.CreateOptions{}
	core, rbac := in.Client.CoreV1(), in.Client.RbacV1()
	must(core.ConfigMaps("allot").Create(ctx, &corev1.ConfigMap{ObjectMeta: named("allot"), Data: map[string]string{"queues.yaml": `partitions: [{queues: [
		{name: team, submitacl: "*", adminacl: "` + account + `lead:lead", queues: [{name: a}, {name: b}]}]}]`,
	}}, create))(t)
	room := corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("10")}
	must(core.Nodes().Create(ctx, &corev1.Node{ObjectMeta: named("node"), Status: corev1.NodeStatus{Allocatable: room}}, create))(t)
	tokens := map[string]string{}
	for _, name := range []string{"owner", "lead", "operator", "stranger"} {
		tokens[name], _ = addTenant(t, in.Cluster, name)
	}
	subject := func(name string) []rbacv1.Subject {
		return []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: name, Name: name}}
	}
	must(rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("allot-operator"), Subjects: subject("operator"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "allot-operator"},
	}, create))(t)
	must(rbac.RoleBindings("owner").Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: named("stranger"), Subjects: subject("stranger"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
	}, create))(t)
	addPod := func(name string) {
		must(core.Pods("owner").Create(ctx, tenantPod(func(pod *corev1.Pod) {
			pod.ObjectMeta = metav1.ObjectMeta{
				Name: name, Labels: map[string]string{"applicationId": "job", "queue": "root.team.a"},
				Annotations: map[string]string{"yunikorn.apache.org/user.info": `{"user":"` + account + `owner:owner"}`},
			}
			pod.Spec.SchedulerName = "allot"
		}), create))(t)
	}
	awaitPod := func(name, what string, done func(*corev1.Pod) bool) {
		t.Helper()
		awaitThat(t, name+" is "+what, func() bool { return done(must(core.Pods("owner").Get(ctx, name, metav1.GetOptions{}))(t)) })
	}
	bound := func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }
	evicted := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }
	say := func(who, args, want string) {
		t.Helper()
		cmd := exec.CommandContext(ctx, allot, strings.Fields(strings.Replace(args, " ", " -n owner --insecure-skip-tls-verify ", 1))...)
		cmd.Env = []string{"ALLOT_SERVER=https://" + address, "ALLOT_TOKEN=" + tokens[who]}
		output, err := cmd.CombinedOutput()
		if !strings.Contains(string(output), want) || (err != nil) != strings.Contains(want, "may") {
			t.Errorf("%s's allot %s: %s(%v)\nwant %s", who, args, output, err, want)
		}
	}
	addPod("first")
	args := in.args(t, "allot", "--listen="+address)
	leader := must(in.Start(allot, args...))(t)
	awaitPod("first", "bound", bound)

	for _, order := range []string{"pause job", "resume job", "move job root.team.b", "prioritize job -- -1", "requeue job", "pause root.team", "resume root.team"} {
		say("stranger", order, "stranger may not")
	}
	say("owner", "pause root.team.a", "owner may not")
	say("owner", "prioritize job 1", "may only lower")
	say("owner", "requeue job --dry-run", "Dry run")
	for _, who := range []string{"owner", "lead", "operator"} {
		say(who, "pause job", who+" has paused application owner/job")
		say(who, "resume job", "has resumed")
		say(who, "move job root.team.b", "Running pods: 1")
		say(who, "prioritize job -- -1", "the priority -1")
	}
	say("lead", "pause root", "lead may not")
	say("lead", "pause root.team", "has paused queue")
	say("owner", "resume root.team", "owner may not")
	say("operator", "resume root.team", "has resumed queue")
	say("lead", "pause job", "has paused")

	succeed(t, leader.Signal(syscall.SIGTERM))
	succeed(t, leader.Wait())
	addPod("second")
	must(in.Start(allot, args...))(t)
	awaitPod("second", "paused", func(pod *corev1.Pod) bool {
		return len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Reason == "Paused"
	})
	for _, order := range []string{"resume job", "move job root.team.a", "prioritize job -- -2"} {
		say("owner", order, "only an administrator may")
	}
	say("owner", "get apps", "root.team.b")
	say("owner", "usage --by queue", "root.team.a")
	say("operator", "orders -o json", "items")
	say("owner", "requeue job", "Running pods: 1")
	awaitPod("first", "evicted", evicted)
	say("lead", "resume job", "has resumed")
	awaitPod("second", "bound", bound)
	say("lead", "requeue job", "Running pods: 1")
	awaitPod("second", "evicted", evicted)
	awaitThat(t, "an event names who has requeued it", func() bool {
		events := must(in.Client.EventsV1().Events("owner").List(ctx, metav1.ListOptions{}))(t)
		return slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return e.Note == account+"lead:lead has requeued application owner/job." })
	})
}
