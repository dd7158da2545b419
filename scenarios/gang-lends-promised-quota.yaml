about: Reserved room is lent to short work in a queue with a max.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a, resources: {max: {vcore: 4}}}, {name: b}]}
steps:
  - nodes: {name: node, count: 2, cpu: 2}
  - pods: {name: running, queue: root.b, cpu: 2, annotations: {allot.dev/max-runtime: 1h}}
  - expect: {bound: {running: 1}, hold: 1s}
  - pods: {name: gang, count: 2, queue: root.a, cpu: 2, annotations: {allot.dev/gang-size: "2"}}
  - expect: {message: {gang: promised a start}, hold: 1s}
  - pods: {name: short, queue: root.a, cpu: 1, annotations: {allot.dev/max-runtime: 1m}}
  - expect: {bound: {short: 1}}
