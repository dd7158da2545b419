about: >-
  A borrower has all of a network device and of the scratch disk, which no queue is guaranteed. The owner of the GPUs needs
  those too, and gets them with its GPUs.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, resources: {guaranteed: {nvidia.com/gpu: 8}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 16, gpu: 8}
  - patch:
      kind: Node
      name: node-0
      subresource: status
      body: {status: {capacity: &side {rdma/hca: "1", ephemeral-storage: 100Gi}, allocatable: *side}}
  - pods:
      name: borrower
      queue: root.b
      spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8, rdma/hca: 1, ephemeral-storage: 100Gi}}}]}
  - expect: {bound: {borrower: 1}}
  - pods:
      name: owner
      queue: root.a
      spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8, rdma/hca: 1, ephemeral-storage: 1Gi}}}]}
  - expect: {bound: {owner: 1, borrower: 0}}
