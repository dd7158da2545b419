about: >
  Preemption that only observes tells the preemptor, and evicts nobody until it is let.
queues: |
  partitions:
    - name: default
      preemption: {observeonly: true}
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 2}}}
steps:
  - nodes: {name: node, cpu: 2}
  - pods: {name: a, count: 2, queue: root.a, cpu: 1}
  - expect: {bound: {a: 2}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 1}
  - expect: {event: {b-0: "would evict others: 1"}, bound: {b: 0}, evicted: {a: 0}, within: 40s}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              properties: {preemption.delay: 1s}
              queues:
                - {name: a}
                - {name: b, resources: {guaranteed: {vcore: 2}}}
  - expect: {bound: {b: 1}, evicted: {a: 1}, within: 40s, hold: 1s}
