//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/scenario"
)

const preemptedManagedJob = `
about: A managed Job that allows no failure is resumed, preempted, suspended, and resumed after a restart. It completes.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues: [{name: a}, {name: b, resources: {guaranteed: {vcore: 2}}}]
steps:
  - nodes: {name: node, cpu: 2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        parallelism: 2
        completions: 2
        backoffLimit: 0
        template:
          metadata: {labels: {set: train, queue: root.a}}
          spec: {schedulerName: yunikorn, restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {cpu: 1}}}]}
  - expect: {bound: {train: 2}, within: 60s, hold: 1s}
  - pods: {name: owner, queue: root.b, cpu: 1}
  - expect: {bound: {owner: 1}, exist: {train: 0}, within: 30s, hold: 2s}
  - scheduler: kill
  - scheduler: start
  - finishSet: owner
  - expect: {bound: {train: 2}, within: 30s, hold: 1s}
  - finishSet: train
  - expect: {event: {train: Job completed}, hold: 1s}
`

// TestAManagedJobOutlivesAPreemption runs kube-controller-manager, and allot with the chart's rights and policy.
func TestAManagedJobOutlivesAPreemption(t *testing.T) {
	cluster := StartCluster(t)
	must(scenario.Parse([]byte(preemptedManagedJob)))(t).Test(t, cluster.installedStage(t, BuildAllot(t)))
}

// managedKind is a kind that can wait without pods, and one object of it.
type managedKind struct {
	name     string
	resource schema.GroupVersionResource
	spec     string
	suspend  []string
	// resumes is the patch that resumes it, and widens one that the scheduler may not make.
	resumes, widens string
}

const plainTemplate = `template: {spec: {restartPolicy: Never, containers: [{name: main, image: work}]}}`

var managedKinds = []managedKind{{
	"Job", schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}, plainTemplate,
	[]string{"spec", "suspend"}, `{"spec":{"suspend":false}}`, `{"spec":{"parallelism":9}}`,
}, {
	"PyTorchJob", schema.GroupVersionResource{Group: "kubeflow.org", Version: "v1", Resource: "pytorchjobs"}, "pytorchReplicaSpecs: {Worker: {" + plainTemplate + "}}",
	[]string{"spec", "runPolicy", "suspend"}, `{"spec":{"runPolicy":{"suspend":false}}}`, `{"spec":{"runPolicy":{"backoffLimit":9}}}`,
}}

func objectFrom(t *testing.T, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	succeed(t, object.UnmarshalJSON(must(yaml.YAMLToJSON([]byte(text)))(t)))
	return object
}

func (k *managedKind) object(t *testing.T, metadata string) *unstructured.Unstructured {
	return objectFrom(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {generateName: train-, %s}, spec: {%s}}", k.resource.GroupVersion(), k.name, metadata, k.spec))
}

func (c *Cluster) dynamicAs(t *testing.T, user string, groups ...string) dynamic.Interface {
	config := rest.CopyConfig(c.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return must(dynamic.NewForConfig(config))(t)
}

func TestAdmissionOfManagedWorkloads(t *testing.T) {
	const label = `labels: {allot.dev/managed: "true"}`
	a := startAdmitting(t, "allot", "--set", "admission.manageWorkloads=true")
	a.startWebhook(t)
	// Policies and webhooks hold for this group too, and it spares the test a role.
	ann := a.dynamicAs(t, "ann", "system:masters")
	scheduler := a.dynamicAs(t, "system:serviceaccount:allot:allot")
	definitions := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	must(ann.Resource(definitions).Create(t.Context(), objectFrom(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: pytorchjobs.kubeflow.org}, spec: {group: kubeflow.org, scope: Namespaced, names: {kind: PyTorchJob, plural: pytorchjobs}, versions: [
		{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`), metav1.CreateOptions{}))(t)

	for _, k := range managedKinds {
		t.Run(k.name, func(t *testing.T) {
			awaitThat(t, "the kind is served", func() bool { return errorOf(ann.Resource(k.resource).List(t.Context(), metav1.ListOptions{})) == nil })
			create := func(namespace, metadata string, wantSuspended bool) *unstructured.Unstructured {
				t.Helper()
				made := must(ann.Resource(k.resource).Namespace(namespace).Create(t.Context(), k.object(t, metadata), metav1.CreateOptions{}))(t)
				text := string(must(made.MarshalJSON())(t))
				suspended, _, _ := unstructured.NestedBool(made.Object, k.suspend...)
				stamped := strings.Contains(text, `"schedulerName":"allot"`) && strings.Contains(text, `\"user\":\"ann\"`)
				if suspended != wantSuspended || suspended && !stamped {
					t.Errorf("in %s it is made as %s", namespace, text)
				}
				return made
			}
			patch := func(who dynamic.Interface, object *unstructured.Unstructured, patch string) error {
				return errorOf(who.Resource(k.resource).Namespace("plain").Patch(t.Context(), object.GetName(), types.MergePatchType, []byte(patch), metav1.PatchOptions{}))
			}
			create("team", "", true)
			create("team", `labels: {allot.dev/managed: "false"}`, false)
			unmanaged := create("plain", "", false)
			managed := create("plain", label, true)

			succeed(t, patch(scheduler, managed, k.resumes))
			succeed(t, patch(scheduler, managed, `{"metadata":{"annotations":{"allot.dev/suspension":"{}"}}}`))
			wantRefusal(t, "another field", patch(scheduler, managed, k.widens), "only the suspension")
			wantRefusal(t, "a label", patch(scheduler, managed, `{"metadata":{"labels":{"a":"b"}}}`), "only the annotation")
			wantRefusal(t, "another annotation", patch(scheduler, managed, `{"metadata":{"annotations":{"a":"b"}}}`), "only the annotation")
			wantRefusal(t, "an unmanaged workload", patch(scheduler, unmanaged, k.resumes), "have the label")
			if k.name != "Job" {
				wantRefusal(t, "another user", patch(ann, managed, `{"metadata":{"annotations":{"`+identityKey+`":"{}"}}}`), "its submitter")
				wantRefusal(t, "a late label", patch(ann, unmanaged, `{"metadata":{"labels":{"allot.dev/managed":"true"}}}`), "its submitter")
			}
		})
	}
}
