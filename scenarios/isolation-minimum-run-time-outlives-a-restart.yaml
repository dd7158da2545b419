about: >
  A borrower is safe for its queue's minimum run time, which a restart of the scheduler neither ends nor begins anew.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, resources: {guaranteed: {vcore: 2}}}
            - {name: b, properties: {preemption.minruntime: 30s}}
steps:
  - nodes: {name: node, cpu: 2}
  - pods: {name: borrower, queue: root.b, cpu: 2}
  - expect: {bound: {borrower: 1}, hold: 1s}
  - pods: {name: owner, queue: root.a, cpu: 2}
  - expect: {bound: {borrower: 1, owner: 0}, hold: 14s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {borrower: 1, owner: 0}, hold: 5s}
  - expect: {bound: {owner: 1}, evicted: {borrower: 1}, within: 20s, hold: 1s}
