about: >
  A preemptor that is deleted while its victim is leaving keeps no room.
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
  - nodes: {name: node, cpu: 2}
  - pods: {name: a, queue: root.a, cpu: 2, recreate: true}
  - patch: {set: a, body: {metadata: {finalizers: [example.com/keep]}}}
  - expect: {bound: {a: 1}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 2}
  - expect: {reason: {b: {Preempting: 1}}, within: 40s, hold: 1s}
  - delete: {set: b}
  - patch: {set: a, body: {metadata: {finalizers: null}}}
  - expect: {bound: {a: 1}, evicted: {a: 1}}
