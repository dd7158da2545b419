about: >
  A Spark job's executor comes seconds after its driver, and the node of its hold has been cordoned. It was in no plan,
  so a restart does not take the job for half started, and the driver runs on.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", queues: [{name: a}]}
steps:
  - nodes: {name: node, cpu: 4}
  - pods:
      name: driver
      app: spark
      queue: root.a
      cpu: 1
      annotations:
        yunikorn.apache.org/task-group-name: driver
        yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=20
        yunikorn.apache.org/task-groups: >
          [{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
           {"name": "executor", "minMember": 1, "minResource": {"cpu": "1"}}]
  - expect: {bound: {driver: 1}, hold: 3s}
  - patch: {kind: Node, name: node-0, body: {spec: {unschedulable: true}}}
  - sleep: 1s
  - pods: {name: executor, app: spark, queue: root.a, cpu: 1, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {driver: 1, executor: 0}, hold: 30s}
  - nodes: {name: new, cpu: 4}
  - expect: {bound: {driver: 1, executor: 1}}
