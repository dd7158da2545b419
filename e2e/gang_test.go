//go:build e2e

package e2e

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/scenario"
)

// The mock cluster has neither of these admission plugins.
const underAdmission = `
about: >
  Demand pods pass the restricted pod security standard, stop with a warning at a ResourceQuota that has
  a scope, and so does not keep the gang waiting, and leave that quota to the real members once the gang has started.
queues: |
  partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [{name: a}]}]}]
steps:
  - nodes: {name: first, cpu: 2}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}}
  - apply:
      apiVersion: v1
      kind: ResourceQuota
      metadata: {name: pods, namespace: strict}
      spec: {hard: {pods: "3"}, scopes: [NotTerminating]}
      status: {hard: {pods: "3"}, used: {pods: "0"}}
  - sleep: 2s
  - pods:
      name: driver
      namespace: strict
      queue: root.a
      cpu: 1
      annotations:
        yunikorn.apache.org/task-group-name: driver
        yunikorn.apache.org/task-groups: >-
          [{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
          {"name": "executor", "minMember": 4, "minResource": {"cpu": "1", "memory": "1Gi", "nvidia.com/gpu": "1"}}]
      spec:
        securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
        containers: [{name: main, image: none, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]
  - expect: {demand: 2, event: {driver-0: exceeded quota}, hold: 1s}
  - nodes: {name: second, cpu: 4, gpu: 4}
  - expect: {bound: {driver: 1}, demand: 0, hold: 1s}
`

func TestDemandPodsUnderAdmission(t *testing.T) {
	must(scenario.Parse([]byte(underAdmission)))(t).Test(t, StartCluster(t).Stage(BuildAllot(t),
		"run", "--scheduler-name", scenario.SchedulerName, "--listen", "127.0.0.1:0", "--leader-elect=false"))
}
