about: >
  At a hard gang's time-out its holds end and its waiting pods fail. Those that run stay.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 3}
  - pods:
      {name: driver, app: spark, queue: root.a, cpu: 1, annotations: {
        yunikorn.apache.org/task-group-name: driver,
        yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=10 gangSchedulingStyle=Hard,
        yunikorn.apache.org/task-groups: '[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}}, {"name": "executor", "minMember": 2, "minResource": {"cpu": "1"}}]'}}
  - expect: {bound: {driver: 1}, hold: 1s}
  - pods: {name: executor, app: spark, count: 1, queue: root.a, cpu: 4, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - pods: {name: other, count: 2, queue: root.a, cpu: 1}
  - expect: {failed: {executor: 1, driver: 0}, bound: {other: 2}, event: {executor-0: its style is hard}, hold: 1s}
