about: >
  A gang that shares a claim starts, though the member that is charged for the claim is its smallest.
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
  - nodes: {name: node, cpu: 64, gpus: {count: 32}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: one, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: launcher, app: job, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "6"}, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - sleep: 2s
  - pods: {name: worker, app: job, count: 5, queue: root.a, cpu: 8, annotations: {allot.dev/gang-size: "6"}, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {launcher: 1, worker: 5}}
