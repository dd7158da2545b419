about: >
  A gang that is declared by size waits for its last member and for room, and takes none meanwhile.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: first, cpu: 2}
  - pods: {name: gang, count: 2, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3"}}
  - expect: {reason: {gang: {GangIncomplete: 2}}, demand: 0, hold: 1s}
  - pods: {name: gang, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3"}}
  - expect: {unschedulable: {gang: 3}, hold: 1s}
  - nodes: {name: second, cpu: 1}
  - expect: {bound: {gang: 3}, hold: 1s}
