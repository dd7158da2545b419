about: >
  When a leaf becomes a parent, its applications go on, under its max and beside its new children. New
  ones must name a child.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {vcore: 1}}}
steps:
  - nodes: {name: node, cpu: 16}
  - pods: {name: old, count: 3, queue: root.a, cpu: 1}
  - expect: {bound: {old: 1}, hold: 1s}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: a, resources: {max: {vcore: 4}}, queues: [{name: b}]}
  - expect: {bound: {old: 3}, hold: 1s}
  - pods: {name: child, count: 3, queue: root.a.b, cpu: 1}
  - pods: {name: late, queue: root.a, cpu: 1}
  - expect: {bound: {child: 1, late: 0}, message: {late: root.a is a parent}}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: a, resources: {max: {vcore: 7}}}
  - expect: {bound: {old: 3, child: 3, late: 1}}
