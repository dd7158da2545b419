about: >
  A percentage max does not hide a lack of nodes, since it grows with them. An absolute max above it
  does end its growth.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: dept, resources: {max: {vcore: 8}}, queues: [{name: a, resources: {max: 50%}}]}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: job, count: 8, queue: root.dept.a, cpu: 1}
  - expect: {bound: {job: 2}, unschedulable: {job: 0}, reason: {job: {QueueMax: 6}}, hold: 1s}
  - pods: {name: filler, count: 2, queue: root.b, cpu: 1}
  - expect: {bound: {filler: 2}, unschedulable: {job: 2}}
  - finishSet: filler
  - expect: {unschedulable: {job: 0}}
