about: >
  A user's limit that only the size of the cluster holds down does not hide a lack of nodes.
queues: |
  partitions:
    - queues: [{name: root, submitacl: "*", queues: [{name: a, resources: {guaranteed: {vcore: 100}}, properties: {user.limit.factor: "1"}}]}]
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: a, count: 10, queue: root.a, cpu: 1}
  - expect: {bound: {a: 4}, unschedulable: {a: 6}}
