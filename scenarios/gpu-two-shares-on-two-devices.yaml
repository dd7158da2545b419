about: >
  A pod that asks for two shares starts where they fit only on two devices.
controllers: true
featureGates: DRAConsumableCapacity=true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 2, shared: true}}
  - pods: {name: large, count: 2, queue: root.a, cpu: 1, claim: {memory: 50Gi}}
  - expect: {bound: {large: 2}}
  - pods:
      name: two
      queue: root.a
      cpu: 1
      claim:
        requests:
          - {name: left, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1, capacity: {requests: {memory: 30Gi}}}}
          - {name: right, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1, capacity: {requests: {memory: 30Gi}}}}
  - expect: {bound: {two: 1}}
