about: >
  Siblings share their parent's max when they ask for nodes, as they will when they run.
queues: |
  partitions:
    - queues: [{name: root, submitacl: "*", queues: [{name: p, resources: {max: {vcore: 4}}, queues: [{name: a}, {name: b}]}]}]
steps:
  - pods: {name: a, count: 6, queue: root.p.a, cpu: 1}
  - pods: {name: b, count: 6, queue: root.p.b, cpu: 1}
  - expect: {unschedulable: {a: 2, b: 2}}
