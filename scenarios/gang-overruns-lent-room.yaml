about: A backfilled gang with an extra member that overruns is evicted when the room is needed.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: node, count: 2, cpu: 4}
  - pods: {name: running, queue: root.a, cpu: 4, annotations: {allot.dev/max-runtime: 1h}}
  - expect: {bound: {running: 1}, hold: 1s}
  - pods: {name: gang, count: 2, queue: root.a, cpu: 4, annotations: {allot.dev/gang-size: "2"}}
  - expect: {message: {gang: promised a start}, hold: 1s}
  - pods: {name: late, count: 3, queue: root.a, cpu: 1, annotations: {allot.dev/max-runtime: "3", allot.dev/gang-size: "2"}}
  - expect: {bound: {late: 3}, hold: 6s}
  - finishSet: running
  - expect: {bound: {gang: 2}, evicted: {late: 3}, within: 120s}
