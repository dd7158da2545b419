about: >
  An annotation lets a gang that is declared by size lose single members.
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
  - nodes: {name: node, cpu: 3}
  - pods: {name: gang, count: 3, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3", allot.dev/gang-eviction: members}}
  - expect: {bound: {gang: 3}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 1}
  - expect: {bound: {b: 1, gang: 2}, evicted: {gang: 1}, within: 40s}
