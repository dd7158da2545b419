about: >
  A gang that is declared by size first loses the member above its minimum, and then goes whole.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 2}}}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: gang, count: 4, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3"}}
  - expect: {bound: {gang: 4}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 1}
  - expect: {bound: {b: 1}, evicted: {gang: 1}, within: 40s, hold: 2s}
  - pods: {name: b, queue: root.b, cpu: 1}
  - expect: {bound: {b: 2}, evicted: {gang: 4}, within: 40s, hold: 2s}
