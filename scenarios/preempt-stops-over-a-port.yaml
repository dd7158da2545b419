about: Two queues with guarantees in different resources do not evict each other for ever over a port.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a, resources: {guaranteed: {vcore: 2}}}, {name: b, resources: {guaranteed: {memory: 8Gi}}}]}
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: a, queue: root.a, cpu: 1, memory: 1Gi, recreate: true, spec: {containers: [{name: main, image: none, ports: [{containerPort: 80, hostPort: 80}]}]}}
  - expect: {bound: {a: 1}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 1, memory: 1Gi, recreate: true, spec: {containers: [{name: main, image: none, ports: [{containerPort: 80, hostPort: 80}]}]}}
  - sleep: 20s
  - expect: {evicted: {a: 1, b: 1}, within: 1s, hold: 5s}
