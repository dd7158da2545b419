about: >
  The nodes have room, and a queue takes its guarantee back under its parent's max.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: team, resources: {max: {vcore: 4}}, queues: [{name: a}, {name: b, resources: {guaranteed: {vcore: 2}}}]}
steps:
  - nodes: {name: node, cpu: 16}
  - pods: {name: a, count: 4, queue: root.team.a, cpu: 1, recreate: true}
  - expect: {bound: {a: 4}, hold: 1s}
  - pods: {name: b, count: 3, queue: root.team.b, cpu: 1}
  - expect: {bound: {a: 2, b: 2}, evicted: {a: 2}, within: 40s}
