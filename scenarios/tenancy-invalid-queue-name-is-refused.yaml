about: >
  A name that no queue could have refuses the application, and does not fall back to root.default.
queues: |
  partitions:
    - queues: [{name: root, submitacl: "*", queues: [{name: default}]}]
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: a, cpu: 1, annotations: {yunikorn.apache.org/queue: "root.bad name!"}}
  - sleep: 3s
  - expect: {bound: {a: 0}}
