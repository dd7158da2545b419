about: >
  Autoscalers see the executors that do not exist yet. The demand pods outlast a restart and the
  gang's start, take no room, and go as the real members come.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: first, cpu: 2}
  - pods:
      {name: driver, app: spark, queue: root.a, cpu: 1, annotations: {
        yunikorn.apache.org/task-group-name: driver,
        yunikorn.apache.org/task-groups: '[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}}, {"name": "executor", "minMember": 3, "minResource": {"cpu": "1"}}]'}}
  - expect: {unschedulable: {driver: 1}, demand: 3, hold: 1s}
  - scheduler: kill
  - scheduler: start
  - expect: {demand: 3}
  - nodes: {name: second, cpu: 2}
  - expect: {bound: {driver: 1}, demand: 3, hold: 2s}
  - pods: {name: executor, app: spark, count: 2, queue: root.a, cpu: 1, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - expect: {bound: {executor: 2}, demand: 1, hold: 1s}
  - pods: {name: executor, app: spark, count: 1, queue: root.a, cpu: 1, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - expect: {bound: {executor: 3}, demand: 0, hold: 1s}
