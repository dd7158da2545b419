about: A gang whose small member needs a certain node gets its guarantee.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}, {name: b, resources: {guaranteed: {vcore: 8}}}]}
steps:
  - nodes: {name: plain, cpu: 4}
  - pods: {name: old, queue: root.a, cpu: 4}
  - expect: {bound: {old: 1}, hold: 2s}
  - nodes: {name: special, cpu: 4}
  - pods: {name: young, queue: root.a, cpu: 4}
  - expect: {bound: {young: 1}, hold: 1s}
  - pods: {name: head, app: g, queue: root.b, cpu: 1, annotations: {allot.dev/gang-size: "2"}, spec: {nodeSelector: {set: special}}}
  - pods: {name: worker, app: g, queue: root.b, cpu: 4, annotations: {allot.dev/gang-size: "2"}}
  - expect: {bound: {head: 1, worker: 1}, within: 300s}
