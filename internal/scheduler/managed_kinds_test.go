package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func (r rig) object(text string) *unstructured.Unstructured {
	r.t.Helper()
	const template = `{metadata: {labels: {queue: root.borrower}}, spec: {schedulerName: yunikorn, containers: [{name: main, resources: {limits: {cpu: 1}}}]}}`
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "TEMPLATE", template)))
	r.must(err)
	object := &unstructured.Unstructured{}
	r.must(object.UnmarshalJSON(data))
	return object
}

// TestEachKindWaitsForAllItsPodsAndTheyTakeItsRoom makes the pods as each operator labels them.
func TestEachKindWaitsForAllItsPodsAndTheyTakeItsRoom(t *testing.T) {
	type pod struct{ controllerKind, controller, labels string }
	const jobSet, ray = "jobset.sigs.k8s.io/jobset-name: train, jobset.sigs.k8s.io/replicatedjob-name: ", "ray.io/node-type: "
	for _, c := range []struct {
		kind, group, version, rest string
		suspend                    []string
		pods                       []pod
	}{{
		"JobSet", "jobset.x-k8s.io", "v1alpha2", `spec: {suspend: true, replicatedJobs: [
			{name: driver, template: {spec: {template: TEMPLATE}}},
			{name: workers, replicas: 2, template: {spec: {parallelism: 3, completions: 1, template: TEMPLATE}}}]}`,
		[]string{"spec", "suspend"},
		[]pod{{"Job", "train-driver-0", jobSet + "driver"}, {"Job", "train-workers-0", jobSet + "workers"}, {"Job", "train-workers-1", jobSet + "workers"}},
	}, {
		"PyTorchJob", "kubeflow.org", "v1", `spec: {runPolicy: {suspend: true}, pytorchReplicaSpecs: {Master: {template: TEMPLATE}, Worker: {replicas: 2, template: TEMPLATE}}}`,
		[]string{"spec", "runPolicy", "suspend"},
		[]pod{
			{"PyTorchJob", "train", "training.kubeflow.org/replica-type: master"},
			{"PyTorchJob", "train", "training.kubeflow.org/replica-type: worker"},
			{"PyTorchJob", "train", "training.kubeflow.org/replica-type: worker"},
		},
	}, {
		"RayJob", "ray.io", "v1", `status: {rayClusterName: train-x}, spec: {suspend: true, shutdownAfterJobFinishes: true, submissionMode: HTTPMode, rayClusterSpec: {
			headGroupSpec: {template: TEMPLATE}, workerGroupSpecs: [{groupName: g, replicas: 1, numOfHosts: 2, template: TEMPLATE}]}}`,
		[]string{"spec", "suspend"},
		[]pod{{"RayCluster", "train-x", ray + "head"}, {"RayCluster", "train-x", ray + "worker, ray.io/group: g"}, {"RayCluster", "train-x", ray + "worker, ray.io/group: g"}},
	}} {
		t.Run(c.kind, func(t *testing.T) {
			onMock(t, mockcluster.Options{}, func(r rig) {
				resource := schema.GroupVersionResource{Group: c.group, Version: c.version, Resource: strings.ToLower(c.kind) + "s"}
				r.addQueues(ownerAndBorrower)
				r.addNode("node", 2)
				r.must(r.Add(r.object(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, spec: {
					group: %[2]s, scope: Namespaced, names: {kind: %s, plural: %[1]s}, versions: [{name: %[4]s, storage: true}]}}`, resource.Resource, c.group, c.kind, c.version))))
				r.must(r.Add(r.object(fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: train, uid: train, labels: {allot.dev/managed: "true"}}, %s}`,
					resource.GroupVersion(), c.kind, c.rest))))
				expectSuspended := func(want bool) {
					r.t.Helper()
					time.Sleep(5 * time.Second)
					object, err := dynamic.NewForConfigOrDie(r.Config()).Resource(resource).Namespace("default").Get(r.t.Context(), "train", metav1.GetOptions{})
					r.must(err)
					if got, _, _ := unstructured.NestedBool(object.Object, c.suspend...); got != want {
						r.t.Fatalf("it has suspend: %t", got)
					}
				}
				r.start(false)
				expectSuspended(true)
				r.addNode("second", 1)
				expectSuspended(false)

				rival := oneCore("rival", "root.borrower")
				rival.Name = "rival"
				rival.Spec.Priority = new(int32(9))
				r.must(r.Add(&v1.Pod{ObjectMeta: rival.ObjectMeta, Spec: rival.Spec}))
				for i, p := range c.pods {
					template := oneCore("train", "root.borrower")
					r.must(yaml.Unmarshal([]byte("{"+p.labels+"}"), &template.Labels))
					template.Name = fmt.Sprint("train-", i)
					template.OwnerReferences = []metav1.OwnerReference{{
						APIVersion: "v1", Kind: p.controllerKind, Name: p.controller, UID: types.UID(p.controller), Controller: new(true),
					}}
					r.must(r.Add(&v1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}))
				}
				r.expectBound(time.Second, "train", 3)
				r.expectBound(10*time.Minute, "rival", 0)
				expectSuspended(false)
			})
		})
	}
}
