about: >
  A gang that may use two pools does not pass its queue's max in one, though each of its claims could be met by one GPU.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      nodepools: [{name: gpu, selector: {set: gpu}}]
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, pools: {gpu: {max: {nvidia.com/gpu: 4}}}}
steps:
  - nodes: {name: plain, cpu: 16}
  - nodes: {name: gpu, count: 4, cpu: 16, gpus: {count: 2}}
  - pods: {name: large, count: 4, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}, claim: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}}]}}
  - pods: {name: small, count: 2, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "2"}, claim: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}}]}}
  - expect: {bound: {large: 0, small: 2}}
