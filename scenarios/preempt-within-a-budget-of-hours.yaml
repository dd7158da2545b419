about: >
  A queue has 25 core-hours, and each of its four pods declares 20. It takes its guarantee back for one of them only.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, resources: {guaranteed: {vcore: 8}}, budget: {period: month, hours: {vcore: 25}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: b, count: 4, queue: root.b, cpu: 2}
  - expect: {bound: {b: 4}}
  - pods: {name: a, count: 4, queue: root.a, cpu: 2, annotations: {allot.dev/max-runtime: 10h}}
  - expect: {bound: {a: 1}, evicted: {b: 1}, hold: 10s}
