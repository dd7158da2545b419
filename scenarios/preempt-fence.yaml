about: >
  Work behind a fence finds no victim outside it. Work outside finds one.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 1}}}
            - {name: fenced, resources: {guaranteed: {vcore: 1}}, properties: {preemption.policy: fence}}
steps:
  - nodes: {name: node, cpu: 2}
  - pods: {name: a, count: 2, queue: root.a, cpu: 1}
  - expect: {bound: {a: 2}, hold: 1s}
  - pods: {name: fenced, queue: root.fenced, cpu: 1}
  - expect: {bound: {fenced: 0}, evicted: {a: 0}, hold: 6s}
  - pods: {name: b, queue: root.b, cpu: 1}
  - expect: {bound: {b: 1, fenced: 0}, evicted: {a: 1}, within: 40s}
