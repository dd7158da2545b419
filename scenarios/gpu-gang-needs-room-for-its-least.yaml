about: >
  A gang whose claims are for 4 GPUs or else 1 starts on nodes that have 2 each.
controllers: true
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
  - nodes: {name: node, count: 2, cpu: 16, gpus: {count: 2}}
  - pods:
      name: gang
      count: 2
      queue: root.a
      cpu: 1
      annotations: {allot.dev/gang-size: "2"}
      claim: {requests: [{name: gpu, firstAvailable: [{name: many, deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 4}, {name: one, deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}]}]}
  - expect: {bound: {gang: 2}}
