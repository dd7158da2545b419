about: >
  A removed queue keeps its max and serves its applications, but takes no new one until it is listed
  again.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {vcore: 2}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 16}
  - pods: {name: old, count: 5, queue: root.a, cpu: 1}
  - expect: {bound: {old: 2}, hold: 1s}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: b}
  - sleep: 2s
  - pods: {name: new, queue: root.a, cpu: 1}
  - finishSet: old
  - expect: {bound: {old: 2, new: 0}, message: {new: root.a is draining}}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: a}
                - {name: b}
  - expect: {bound: {old: 3, new: 1}}
