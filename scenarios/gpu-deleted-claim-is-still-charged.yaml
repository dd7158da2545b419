about: >
  A claim whose owner has taken off its finalizer and deleted it stays charged, for as long as any pod runs on it.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {nvidia.com/gpu: 1}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 2}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: one, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: first, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {first: 1}}
  - pods: {name: joins, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {joins: 1}}
  - pods: {name: second, queue: root.a, cpu: 1, claim: {count: 1}}
  - delete: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, namespace: default, name: one}
  - patch: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, namespace: default, name: one, body: {metadata: {finalizers: null}}}
  - expect: {bound: {first: 1, second: 0}, reason: {second: {QueueMax: 1}}}
  - finishSet: first
  - expect: {bound: {joins: 1, second: 0}, message: {second: "is at 1 of"}}
  - finishSet: joins
  - expect: {bound: {second: 1}}
