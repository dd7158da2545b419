about: >
  A borrower that calls itself unevictable once it runs, and claims to be of the owner's queue, still gives way,
  after a restart too.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, resources: {guaranteed: {vcore: 2}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 2}
  - pods: {name: borrower, queue: root.b, cpu: 2}
  - expect: {bound: {borrower: 1}, hold: 1s}
  - patch: {set: borrower, body: {metadata: {labels: {queue: root.a, applicationId: owner}, annotations: {allot.dev/evictable: "false"}}}}
  - scheduler: kill
  - scheduler: start
  - pods: {name: owner, queue: root.a, cpu: 2}
  - expect: {bound: {owner: 1}, evicted: {borrower: 1}, hold: 1s}
