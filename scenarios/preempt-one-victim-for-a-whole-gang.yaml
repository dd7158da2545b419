about: A gang takes one large victim rather than one small victim for each member.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}, {name: b, resources: {guaranteed: {vcore: 10}}}]}
steps:
  - nodes: {name: node, cpu: 20}
  - pods: {name: large, queue: root.a, cpu: 10}
  - expect: {bound: {large: 1}, hold: 2s}
  - pods: {name: small, count: 10, queue: root.a, cpu: 1}
  - expect: {bound: {small: 10}, hold: 1s}
  - pods: {name: b, count: 10, queue: root.b, cpu: 1, annotations: {allot.dev/gang-size: "10"}}
  - expect: {bound: {b: 10}, evicted: {large: 1, small: 0}, within: 40s}
