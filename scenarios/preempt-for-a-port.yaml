about: >
  The node has room, and the one victim is the pod that has the port.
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
  - nodes: {name: node, cpu: 8}
  - pods: {name: holder, queue: root.a, cpu: 1, spec: {containers: [{name: main, image: none, ports: [{containerPort: 80, hostPort: 80}]}]}}
  - expect: {bound: {holder: 1}, hold: 1s}
  - pods: {name: young, count: 3, queue: root.a, cpu: 1}
  - expect: {bound: {young: 3}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 1, spec: {containers: [{name: main, image: none, ports: [{containerPort: 80, hostPort: 80}]}]}}
  - expect: {bound: {b: 1}, evicted: {holder: 1, young: 0}, event: {holder-0: root.b}, within: 40s}
