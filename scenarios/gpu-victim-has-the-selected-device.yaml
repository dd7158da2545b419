about: >
  A claim that only one GPU of a node suits takes that one back, and not that of the youngest pod. One that none suits says so.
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
            - {name: b, resources: {guaranteed: {nvidia.com/gpu: 2}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 2}}
  - pods: {name: old, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {old: 1}, hold: 2s}
  - pods: {name: young, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {young: 1}, hold: 1s}
  - pods:
      name: owner
      queue: root.b
      cpu: 1
      claim: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1, selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].index == 0"}}]}}]}
  - expect: {bound: {owner: 1, young: 1}, evicted: {old: 1, young: 0}}
  - pods:
      name: picky
      queue: root.b
      cpu: 1
      claim: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1, selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].index == 9"}}]}}]}
  - expect: {unschedulable: {picky: 1}, evicted: {young: 0}, message: {picky: without a device of class gpu.nvidia.com}}
