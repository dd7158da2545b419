about: A mixed gang whose small member needs a certain node is promised room.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: special, cpu: 4}
  - nodes: {name: plain, cpu: 4}
  - pods: {name: r1, queue: root.a, cpu: 4, spec: {nodeSelector: {set: special}}, annotations: {allot.dev/max-runtime: 1h}}
  - pods: {name: r2, queue: root.a, cpu: 4, annotations: {allot.dev/max-runtime: 2h}}
  - expect: {bound: {r1: 1, r2: 1}, hold: 1s}
  - pods: {name: head, app: g, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "2"}, spec: {nodeSelector: {set: special}}}
  - pods: {name: worker, app: g, queue: root.a, cpu: 4, annotations: {allot.dev/gang-size: "2"}}
  - sleep: 5s
  - pods: {name: later, queue: root.a, cpu: 4, annotations: {allot.dev/max-runtime: 50h}}
  - finishSet: r1
  - expect: {bound: {later: 0}, message: {head: promised a start}}
