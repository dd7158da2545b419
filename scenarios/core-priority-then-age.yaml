about: >
  Applications go by priority, then age, and one that does not fit is passed over.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - pods: {name: older, count: 2, queue: root.a, cpu: 1}
  - sleep: 2s
  - pods: {name: newer, count: 2, queue: root.a, cpu: 1}
  - pods: {name: urgent, count: 2, queue: root.a, cpu: 1, priority: 5}
  - pods: {name: huge, queue: root.a, cpu: 9, priority: 7}
  - expect: {unschedulable: {older+newer+urgent+huge: 7}, hold: 1s}
  - nodes: {name: node, cpu: 5}
  - expect: {bound: {huge: 0, urgent: 2, older: 2, newer: 1}}
