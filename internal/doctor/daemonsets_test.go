package doctor

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestOnlyWaitingDaemonSetsOfUnnamedNamespacesAreReported(t *testing.T) {
	cluster := mockcluster.New(mockcluster.Options{})
	objects := []mockcluster.Object{&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "monitoring"}}}
	pin := v1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: v1.NodeSelectorOpIn, Values: []string{"node"}}
	for _, c := range []struct{ namespace, name, scheduler, owner, node string }{
		{"default", "stuck", "allot", "DaemonSet", ""},
		{"default", "bound", "allot", "DaemonSet", "node"},
		{"default", "foreign", "other", "DaemonSet", ""},
		{"default", "job", "allot", "Job", ""},
		{"kube-system", "system", "allot", "DaemonSet", ""},
		{"monitoring", "named", "allot", "DaemonSet", ""},
	} {
		objects = append(objects, &v1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name, OwnerReferences: []metav1.OwnerReference{{Kind: c.owner}}},
			Spec: v1.PodSpec{SchedulerName: c.scheduler, NodeName: c.node, Affinity: &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchFields: []v1.NodeSelectorRequirement{pin}}}},
			}}},
		})
	}
	if err := cluster.Add(objects...); err != nil {
		t.Fatal(err)
	}
	e := exam{client: kubernetes.NewForConfigOrDie(cluster.Config()), deployment: &appsv1.Deployment{}}
	e.deployment.Spec.Template.Spec.Containers = []v1.Container{{Args: []string{"run", "--daemonset-namespace=monitoring"}}}
	e.readArguments()
	err := e.daemonSets(t.Context())
	if err != nil || len(e.findings) != 1 || !strings.Contains(e.findings[0].Message, "wait: 1, such as default/stuck.") {
		t.Errorf("got %v and %+v", err, e.findings)
	}
}
