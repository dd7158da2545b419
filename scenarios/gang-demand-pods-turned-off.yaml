about: >
  Turning demand pods off removes those that exist.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 2}
  - pods:
      {name: driver, app: spark, queue: root.a, cpu: 1, annotations: {
        yunikorn.apache.org/task-group-name: driver,
        yunikorn.apache.org/task-groups: '[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}}, {"name": "executor", "minMember": 3, "minResource": {"cpu": "1"}}]'}}
  - expect: {demand: 3, hold: 1s}
  - queues: |
      partitions:
        - name: default
          demandpods: false
          queues:
            - name: root
              submitacl: "*"
              queues:
                - name: a
  - expect: {unschedulable: {driver: 1}, demand: 0, hold: 1s}
