about: One victim is taken where one would do.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}, {name: b, resources: {guaranteed: {vcore: 10}}}]}
steps:
  - nodes: {name: first, cpu: 10}
  - pods: {name: large, queue: root.a, cpu: 10}
  - expect: {bound: {large: 1}, hold: 2s}
  - nodes: {name: node, count: 40, cpu: 10}
  - pods: {name: small, count: 400, queue: root.a, cpu: 1}
  - expect: {bound: {small: 400}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 10}
  - expect: {bound: {b: 1}, evicted: {large: 1, small: 0}, within: 40s}
