about: A gang whose pods all fail starts whole again when its Job replaces them in two batches.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: first, app: job, count: 4, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - expect: {bound: {first: 4}, hold: 1s}
  - pods: {name: other, count: 2, queue: root.a, cpu: 1, priority: 10}
  - patch: {set: first, subresource: status, body: {status: {phase: Failed}}}
  - expect: {bound: {other: 2}, hold: 1s}
  - pods: {name: second, app: job, count: 1, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - sleep: 3s
  - pods: {name: third, app: job, count: 3, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - sleep: 600s
  - expect: {bound: {second+third: 0}, within: 1s}
