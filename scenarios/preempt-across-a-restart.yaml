about: >
  The scheduler dies while its victim is leaving. The next one evicts nobody else, and the room
  still goes to the preemptor.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 2}}}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: old, count: 3, queue: root.a, cpu: 1, priority: 1}
  - pods: {name: a, queue: root.a, cpu: 1, recreate: true}
  - patch: {set: a, body: {metadata: {finalizers: [example.com/keep]}}}
  - expect: {bound: {old+a: 4}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 1, priority: 1}
  - expect: {reason: {b: {Preempting: 1}}, event: {a-0: root.b}, within: 40s, hold: 1s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {b: 0}, evicted: {old: 0}, hold: 6s}
  - patch: {set: a, body: {metadata: {finalizers: null}}}
  - expect: {bound: {b: 1, old: 3}, evicted: {a: 1, old: 0}}
