about: >
  A pod that waits for a host port starts as soon as the pod that had it ends.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: first, queue: root.a, cpu: 1, spec: {containers: [{name: main, image: none, ports: [{containerPort: 80, hostPort: 80}]}]}}
  - expect: {bound: {first: 1}, hold: 1s}
  - pods: {name: second, queue: root.a, cpu: 1, spec: {containers: [{name: main, image: none, ports: [{containerPort: 80, hostPort: 80}]}]}}
  - expect: {bound: {second: 0}, message: {second: "1 didn't have free ports"}, hold: 1s}
  - finishSet: first
  - expect: {bound: {second: 1}, hold: 1s}
