about: A queue that is guaranteed one GPU, and whose pods join the claims of a borrower, shields none of them from the owner.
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
            - {name: small, resources: {guaranteed: {nvidia.com/gpu: 1}}}
            - {name: owner, resources: {guaranteed: {nvidia.com/gpu: 1}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 2}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: w, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: aw, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: w}]}}
  - expect: {bound: {aw: 1}}
  - pods: {name: sw, queue: root.small, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: w}]}}
  - expect: {bound: {sw: 1}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: x, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: ax, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: x}]}}
  - expect: {bound: {ax: 1}}
  - pods: {name: sx, queue: root.small, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: x}]}}
  - expect: {bound: {sx: 1}}
  - pods: {name: owner, queue: root.owner, cpu: 1, claim: {count: 1}}
  - expect: {bound: {owner: 1}}
