about: >
  A claim that goes to Kubernetes' plugin may need more than its least. Its reservation keeps younger pods off all GPUs of the node.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 3}}
  - pods: {name: old, count: 3, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {old: 3}}
  - pods: {name: big, queue: root.a, cpu: 1, claim: {requests: [{name: all, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}}]}}
  - sleep: 2s
  - pods: {name: young, count: 3, queue: root.a, cpu: 1, claim: {count: 1}}
  - finish: [old-0, old-1]
  - pods: {name: plain, queue: root.a, cpu: 1}
  - expect: {bound: {plain: 1, young: 0}, hold: 10s}
  - finish: [old-2]
  - expect: {bound: {big: 1, young: 0}}
