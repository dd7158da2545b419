about: >
  A victim that a finalizer keeps on its node costs no second victim while the preemptor waits for
  it. The preemptor starts when room comes elsewhere.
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
  - nodes: {name: first, cpu: 2}
  - pods: {name: stuck, queue: root.a, cpu: 2, spec: {terminationGracePeriodSeconds: 1}}
  - patch: {set: stuck, body: {metadata: {finalizers: [example.com/keep]}}}
  - expect: {bound: {stuck: 1}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 2}
  - expect: {bound: {b: 0, stuck: 1}, event: {stuck-0: root.b}, within: 40s}
  - nodes: {name: second, cpu: 2}
  - expect: {placed: {b: {second: 1}}, within: 120s, hold: 1s}
