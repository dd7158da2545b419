about: A soft Spark job whose larger executor waits is not evicted.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: driver, app: spark, queue: root.a, cpu: 1, annotations: {yunikorn.apache.org/task-group-name: driver, yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=60, yunikorn.apache.org/task-groups: '[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}}, {"name": "executor", "minMember": 2, "minResource": {"cpu": "1"}}]'}}
  - expect: {bound: {driver: 1}, hold: 1s}
  - pods: {name: executor, app: spark, count: 2, queue: root.a, cpu: 2, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - expect: {bound: {executor: 1}, hold: 2s}
  - scheduler: kill
  - scheduler: start
  - sleep: 120s
  - expect: {evicted: {driver: 0, executor: 0}, within: 1s}
