//go:build e2e

package e2e

import (
	"os"
	"syscall"
	"testing"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/store"
)

// TestStoreThroughHelm follows the store from the install to the uninstall, with the chart's rights.
func TestStoreThroughHelm(t *testing.T) {
	const good = "../examples/namespaces.yaml"
	allot := BuildAllot(t)
	in := StartCluster(t).helmInstall(t, "allot", "--set", "admission.enabled=false", "--set-file", "queues="+good)
	ctx := t.Context()
	helm := func(args ...string) { must(runHelm(t, in.Kubeconfig, append(args, "--namespace", "allot")...))(t) }
	configMaps := in.Client.CoreV1().ConfigMaps("allot")
	isStored := func() bool {
		stored := must(store.ConfigFormat.In(configMaps).Load(ctx))(t)
		return stored != nil && string(stored.Text) == string(must(os.ReadFile(good))(t))
	}
	first := must(in.Start(allot, in.args(t, "allot")...))(t)
	awaitThat(t, "the configuration is stored", isStored)
	succeed(t, first.Signal(syscall.SIGTERM))
	succeed(t, first.Wait())

	asScheduler := in.actAs(t, "system:serviceaccount:allot:allot").CoreV1().ConfigMaps("allot")
	for what, err := range map[string]error{
		"update the queues":  errorOf(asScheduler.Update(ctx, &v1.ConfigMap{ObjectMeta: named("allot")}, metav1.UpdateOptions{})),
		"create a ConfigMap": errorOf(asScheduler.Create(ctx, &v1.ConfigMap{ObjectMeta: named("yunikorn-configs")}, metav1.CreateOptions{})),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("the scheduler's attempt to %s ended with %v", what, err)
		}
	}

	helm("upgrade", "allot", chartDir, "--reuse-values", "--set", "queues=partitions: 7")
	room := v1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("10")}
	must(in.Client.CoreV1().Nodes().Create(ctx, &v1.Node{ObjectMeta: named("node"), Status: v1.NodeStatus{Allocatable: room}}, metav1.CreateOptions{}))(t)
	in.addNamespace(t, "team", nil)
	pod := must(in.Client.CoreV1().Pods("team").Create(ctx, tenantPod(func(pod *v1.Pod) { pod.Spec.SchedulerName = "allot" }), metav1.CreateOptions{}))(t)
	second := must(in.Start(allot, in.args(t, "allot")...))(t)
	awaitThat(t, "the pod is bound under the stored configuration", func() bool {
		return must(in.Client.CoreV1().Pods("team").Get(ctx, pod.Name, metav1.GetOptions{}))(t).Spec.NodeName == "node"
	})
	second.Kill()

	helm("rollback", "allot")
	if !isStored() {
		t.Error("the rollback has emptied the store")
	}
	helm("uninstall", "allot")
	if _, err := configMaps.Get(ctx, store.ConfigFormat.ConfigMap, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("after the uninstall, reading the store ends with %v", err)
	}
}
