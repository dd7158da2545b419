about: A mixed gang that fits an empty cluster starts.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: node, count: 2, cpu: 10}
  - pods: {name: l, app: g, count: 2, queue: root.a, cpu: 4, annotations: {allot.dev/gang-size: "6"}}
  - pods: {name: s, app: g, count: 4, queue: root.a, cpu: 3, annotations: {allot.dev/gang-size: "6"}}
  - expect: {bound: {l: 2, s: 4}}
