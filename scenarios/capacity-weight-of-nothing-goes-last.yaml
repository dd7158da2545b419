about: >
  A weight that the absolute guarantees leave nothing for is no claim on the cluster.
queues: |
  partitions:
    - queues: [{name: root, submitacl: "*", queues: [{name: a, resources: {guaranteed: {vcore: 8}}}, {name: b, resources: {guaranteed: {vcore: 1w}}}]}]
steps:
  - pods: {name: a, count: 12, queue: root.a, cpu: 1}
  - pods: {name: b, count: 12, queue: root.b, cpu: 1}
  - sleep: 3s
  - nodes: {name: node, cpu: 8}
  - expect: {bound: {a: 8, b: 0}}
