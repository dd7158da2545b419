//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/scenario"
)

const preemptedJobs = `
about: >
  A gang and a plain Job that allow no failure are preempted, once with the eviction refused by a policy
  and once against a disruption budget. Both complete.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues: [{name: a}, {name: b, resources: {guaranteed: {vcore: 4}}}]
steps:
  - nodes: {name: node, cpu: 4}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: spent}
      spec: {selector: {matchLabels: {set: plain}}, maxUnavailable: 0}
      status: {observedGeneration: 1, disruptionsAllowed: 0, currentHealthy: 2, desiredHealthy: 2, expectedPods: 2}
  - apply:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: refuse}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]}
        validations: [{expression: "has(object.deleteOptions.dryRun)"}]
  - apply:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: refuse}
      spec: {policyName: refuse, validationActions: [Deny]}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: refused}
      spec:
        backoffLimit: 0
        template:
          metadata: {labels: {set: refused, queue: root.a}}
          spec: &pod {schedulerName: yunikorn, restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {cpu: 1}}}]}
  - expect: {bound: {refused: 1}, within: 60s, hold: 2s}
  - pods: {name: first, queue: root.b, cpu: 4}
  - expect: {bound: {refused: 1, first: 0}, hold: 8s}
  - finishSet: refused
  - expect: {bound: {first: 1}, exist: {refused: 0}, event: {refused: Job completed}, hold: 1s}
  - finishSet: first
  - delete: {kind: ValidatingAdmissionPolicyBinding, name: refuse}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: gang}
      spec:
        completionMode: Indexed
        parallelism: 2
        completions: 2
        backoffLimit: 0
        template:
          metadata: {labels: {set: gang, queue: root.a}, annotations: {allot.dev/gang-size: "2"}}
          spec: *pod
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: plain}
      spec:
        parallelism: 2
        completions: 2
        backoffLimit: 0
        template:
          metadata: {labels: {set: plain, queue: root.a}}
          spec: *pod
  - expect: {bound: {gang: 2, plain: 2}, hold: 3s}
  - pods: {name: second, queue: root.b, cpu: 4}
  - expect: {bound: {second: 1}, evicted: {gang: 2, plain: 2}, hold: 1s}
  - expect: {exist: {gang: 2, plain: 2}, within: 8s, hold: 1s}
  - finishSet: second
  - expect: {bound: {gang: 2, plain: 2}, hold: 1s}
  - finishSet: gang+plain
  - expect: {event: {gang: Job completed, plain: Job completed}, hold: 1s}
`

// TestPreemptionNeverEndsAJob runs kube-controller-manager, and allot with the chart's rights and policy.
func TestPreemptionNeverEndsAJob(t *testing.T) {
	cluster := StartCluster(t)
	must(scenario.Parse([]byte(preemptedJobs)))(t).Test(t, cluster.installedStage(t, BuildAllot(t)))
	for name, completions := range map[string]int32{"refused": 1, "gang": 2, "plain": 2} {
		job := must(cluster.Client.BatchV1().Jobs(metav1.NamespaceDefault).Get(t.Context(), name, metav1.GetOptions{}))(t)
		if job.Status.Succeeded != completions || job.Status.Failed != 0 {
			t.Errorf("Job %s has %+v", name, job.Status)
		}
	}
	patches := regexp.MustCompile(`/pods/refused-\w+\?[^"]*","verb":"patch"`).FindAll(must(os.ReadFile(cluster.logPath("audit")))(t), -1)
	if len(patches) != 2 {
		t.Errorf("the pod whose eviction was refused had %d patches, want one to untrack it and one to undo that", len(patches))
	}
}
