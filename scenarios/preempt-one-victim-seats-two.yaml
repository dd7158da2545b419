about: A borrower's allowance is spent where it lets the whole gang in.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a, resources: {guaranteed: {vcore: 4}}}, {name: c}, {name: b, resources: {guaranteed: {vcore: 4}}}]}
steps:
  - nodes: {name: x, cpu: 4}
  - pods: {name: big, queue: root.a, cpu: 4}
  - expect: {bound: {big: 1}, hold: 2s}
  - nodes: {name: y, count: 2, cpu: 2}
  - pods: {name: small, queue: root.a, cpu: 2}
  - pods: {name: keep, queue: root.c, cpu: 2, priority: 100}
  - expect: {bound: {small: 1, keep: 1}, hold: 1s}
  - pods: {name: b, count: 2, queue: root.b, cpu: 2, annotations: {allot.dev/gang-size: "2"}}
  - expect: {bound: {b: 2}, within: 120s}
