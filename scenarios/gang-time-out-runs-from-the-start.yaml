about: >
  A gang that waits longer than its time-out still starts whole. The time-out then ends its holds.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: first, cpu: 1}
  - pods:
      {name: driver, app: spark, queue: root.a, cpu: 1, annotations: {
        yunikorn.apache.org/task-group-name: driver,
        allot.dev/gang-timeout: 8s,
        yunikorn.apache.org/task-groups: '[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}}, {"name": "executor", "minMember": 2, "minResource": {"cpu": "1"}}]'}}
  - expect: {unschedulable: {driver: 1}, hold: 10s}
  - nodes: {name: second, cpu: 2}
  - expect: {bound: {driver: 1}, hold: 100ms}
  - pods: {name: other, count: 2, queue: root.a, cpu: 1}
  - expect: {bound: {other: 0}, hold: 2s}
  - expect: {bound: {other: 2, driver: 1}, demand: 0, hold: 1s}
