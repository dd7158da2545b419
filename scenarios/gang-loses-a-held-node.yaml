about: A gang that loses its only node starts whole again.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: big, cpu: 4}
  - pods: {name: gang, app: job, count: 4, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - expect: {bound: {gang: 4}, hold: 1s}
  - nodes: {name: small, cpu: 2}
  - deleteNode: big-0
  - delete: {set: gang, gracePeriodSeconds: 0}
  - sleep: 5s
  - pods: {name: second, app: job, count: 1, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - sleep: 3s
  - pods: {name: third, app: job, count: 3, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - expect: {bound: {second+third: 0}, hold: 20s}
