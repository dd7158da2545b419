about: >
  A pod that was created on a node is counted, but does not let the rest of a refused application in.
queues: |
  partitions:
    - queues: [{name: root, queues: [{name: a, submitacl: ann, resources: {max: {vcore: 2}}}]}]
steps:
  - nodes: {name: node, cpu: 16}
  - pods: {name: a, app: x, count: 10, user: eve, queue: root.a, cpu: 1}
  - expect: {bound: {a: 0}}
  - pods: {name: pin, app: x, user: eve, queue: root.a, cpu: 1, spec: {nodeName: node-0}}
  - sleep: 3s
  - expect: {bound: {a: 0}}
