about: >
  A node that joins a pool brings its pods' usage with it.
queues: |
  partitions:
    - name: default
      nodepools: [{name: fast, selector: {set: fast}}]
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, pools: {fast: {max: {vcore: 3}}}}
steps:
  - nodes: {name: plain, cpu: 2}
  - pods: {name: old, count: 2, queue: root.a, cpu: 1}
  - expect: {bound: {old: 2}, hold: 1s}
  - patch: {kind: Node, name: plain-0, body: {metadata: {labels: {set: fast}}}}
  - nodes: {name: fast, cpu: 16}
  - sleep: 2s
  - pods: {name: new, count: 4, queue: root.a, cpu: 1}
  - expect: {bound: {new: 1}, message: {new: is at 3 of its max of 3 in pool fast}}
  - patch: {kind: Node, name: plain-0, body: {metadata: {labels: {set: plain}}}}
  - expect: {bound: {new: 3}}
