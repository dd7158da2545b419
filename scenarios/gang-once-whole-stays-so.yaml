about: >
  A Spark job that has let its executors go is not held for again or evicted, after a restart
  either.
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
        yunikorn.apache.org/task-groups: '[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}}, {"name": "executor", "minMember": 2, "minResource": {"cpu": "1"}}]'}}
  - expect: {bound: {driver: 1}, hold: 1s}
  - pods: {name: executor, app: spark, count: 2, queue: root.a, cpu: 1, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - expect: {bound: {executor: 2}, hold: 2s}
  - finishSet: executor
  - pods: {name: before, queue: root.a, cpu: 1}
  - expect: {bound: {before: 1}, hold: 1s}
  - scheduler: kill
  - scheduler: start
  - pods: {name: after, queue: root.a, cpu: 1}
  - expect: {bound: {after: 1, driver: 1}, demand: 0}
