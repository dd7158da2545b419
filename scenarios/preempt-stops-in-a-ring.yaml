about: Three queues with guarantees in different resources do not evict each other in a ring.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a, resources: {guaranteed: {vcore: 4}}}, {name: b, resources: {guaranteed: {memory: 4Gi}}}, {name: c, resources: {guaranteed: {nvidia.com/gpu: 4}}}]}
steps:
  - nodes: {name: node, cpu: 4, memory: 4Gi, gpu: 4}
  - pods: {name: a, queue: root.a, cpu: 3, memory: 1Gi, gpu: 3, recreate: true}
  - pods: {name: b, queue: root.b, cpu: 3, memory: 3Gi, recreate: true}
  - pods: {name: c, queue: root.c, cpu: 1, memory: 3Gi, gpu: 3, recreate: true}
  - sleep: 20s
  - expect: {evicted: {a+b+c: 3}, within: 1s, hold: 5s}
