about: >
  With quota preemption, a queue that stays above its lowered max for the delay is brought down to
  it.
queues: |
  partitions:
    - name: default
      preemption: {quotapreemptionenabled: true}
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {vcore: 4}}, properties: {quota.preemption.delay: 6s}}
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: a, count: 4, queue: root.a, cpu: 1, recreate: true}
  - expect: {bound: {a: 4}, hold: 1s}
  - queues: |
      partitions:
        - name: default
          preemption: {quotapreemptionenabled: true}
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: a, resources: {max: {vcore: 2}}, properties: {quota.preemption.delay: 6s}}
  - expect: {evicted: {a: 0}, hold: 2s}
  - expect: {bound: {a: 2}, evicted: {a: 2}}
