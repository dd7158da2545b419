about: >
  A gang that its queue can never hold says so, asks for no nodes, and stops nobody.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {vcore: 4}}}
steps:
  - nodes: {name: node, cpu: 3}
  - pods:
      {name: driver, app: spark, queue: root.a, cpu: 1, annotations: {
        yunikorn.apache.org/task-group-name: driver,
        yunikorn.apache.org/task-groups: '[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}}, {"name": "executor", "minMember": 5, "minResource": {"cpu": "1"}}]'}}
  - pods: {name: small, count: 3, queue: root.a, cpu: 1}
  - expect: {reason: {driver: {QueueMax: 1}}, message: {driver: too large to start}, bound: {small: 3}, demand: 0}
