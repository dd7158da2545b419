about: >
  An application that a draining queue refused is placed once that queue has gone.
queues: |
  partitions:
    - placementrules: [{name: provided, create: true}]
      queues: [{name: root, submitacl: "*", queues: [{name: a}, {name: b}]}]
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: old, queue: root.a, cpu: 1}
  - expect: {bound: {old: 1}}
  - queues: |
      partitions:
        - placementrules: [{name: provided, create: true}]
          queues: [{name: root, submitacl: "*", queues: [{name: b}]}]
  - sleep: 3s
  - pods: {name: mid, queue: root.a, cpu: 1}
  - expect: {message: {mid: is draining}, hold: 1s}
  - finishSet: old
  - expect: {bound: {mid: 1}, within: 45s, hold: 1s}
