about: >
  A pod goes where a device is free for its claim. The next waits until a claim gives the device back.
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: bare, count: 2, cpu: 16}
  - nodes: {name: fitted, cpu: 4}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: fitted}
      spec: {driver: gpu.example.com, nodeName: fitted-0, pool: {name: fitted, generation: 1, resourceSliceCount: 1}, devices: [{name: one}]}
  - pods: {name: first, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: first}]}}
  - expect: {reason: {first: {ClaimNotReady: 1}}, hold: 1s}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: first, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, allocationMode: ExactCount, count: 1}}]}}
  - expect: {placed: {first: {fitted: 1}}, hold: 1s}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: second, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: second, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: second}]}}
  - expect: {unschedulable: {second: 1}}
  - finishSet: first
  - patch: {kind: ResourceClaim, namespace: default, name: first, subresource: status, body: {status: {allocation: null, reservedFor: null}}}
  - expect: {placed: {second: {fitted: 1}}}
