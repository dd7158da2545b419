about: >
  A user whose only application waits for a slot does not hold the running one back.
queues: |
  partitions:
    - queues: [{name: root, submitacl: "*", queues: [{name: a, maxapplications: 1, resources: {guaranteed: 100%}, properties: {user.min.percent: "25"}}]}]
steps:
  - pods: {name: ann, count: 8, user: ann, queue: root.a, cpu: 1}
  - sleep: 2s
  - pods: {name: bob, user: bob, queue: root.a, cpu: 1}
  - sleep: 2s
  - nodes: {name: node, cpu: 8}
  - expect: {bound: {ann: 8, bob: 0}}
