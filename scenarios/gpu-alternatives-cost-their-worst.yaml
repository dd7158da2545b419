about: >
  A claim for 4 GPUs or else 1 is admitted at 4, fits a node of 2, and is then charged 1. Admin access costs nothing.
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
            - {name: a, resources: {max: {nvidia.com/gpu: 5}}}
            - {name: none, resources: {max: {nvidia.com/gpu: 0}}}
steps:
  - nodes: {name: node, count: 4, cpu: 16, gpus: {count: 2}}
  - pods:
      name: a
      count: 4
      queue: root.a
      cpu: 1
      claim: {requests: [{name: gpu, firstAvailable: [{name: many, deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 4}, {name: one, deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}]}]}
  - expect: {bound: {a: 2}, reason: {a: {QueueMax: 2}}, message: {a: "Needs 4 nvidia.com/gpu. Queue root.a is at 2"}}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: monitor, labels: {resource.kubernetes.io/admin-access: "true"}}}
  - pods: {name: admin, namespace: monitor, queue: root.none, cpu: 1, claim: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1, adminAccess: true}}]}}
  - expect: {bound: {admin: 1}}
