about: >
  A gang that a crash has left half bound is finished before older and more urgent work.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - scheduler: kill
  - nodes: {name: node, cpu: 4}
  - pods: {name: urgent, count: 2, queue: root.a, cpu: 1, priority: 100}
  - pods: {name: bound, app: gang, count: 2, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}, spec: {nodeName: node-0}}
  - pods: {name: behind, app: gang, count: 2, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - scheduler: start
  - expect: {bound: {bound+behind: 4, urgent: 0}}
