about: >
  All members share one claim that is not yet allocated, and two have their own as well. The gang
  takes no device until there are enough for all.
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
  - nodes: {name: bare, cpu: 64}
  - nodes: {name: fitted, cpu: 16}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: any}, spec: {}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: some}
      spec: {driver: gpu.example.com, nodeName: fitted-0, pool: {name: some, generation: 1, resourceSliceCount: 1}, devices: [{name: one}, {name: two}]}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: shared, namespace: default}
      spec: {devices: {requests: [{name: it, exactly: {deviceClassName: any, allocationMode: ExactCount, count: 1}}]}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: first, namespace: default}
      spec: {devices: {requests: [{name: it, exactly: {deviceClassName: any, allocationMode: ExactCount, count: 1}}]}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: second, namespace: default}
      spec: {devices: {requests: [{name: it, exactly: {deviceClassName: any, allocationMode: ExactCount, count: 1}}]}}
  - pods:
      {name: first, app: gang, queue: root.a, cpu: 1, annotations: &gang {allot.dev/gang-size: "10"},
       spec: {resourceClaims: [{name: shared, resourceClaimName: shared}, {name: own, resourceClaimName: first}]}}
  - pods:
      {name: second, app: gang, queue: root.a, cpu: 1, annotations: *gang,
       spec: {resourceClaims: [{name: shared, resourceClaimName: shared}, {name: own, resourceClaimName: second}]}}
  - pods: {name: rest, app: gang, count: 8, queue: root.a, cpu: 1, annotations: *gang, spec: {resourceClaims: [{name: shared, resourceClaimName: shared}]}}
  - expect: {unschedulable: {first+second+rest: 10}, hold: 1s}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: more}
      spec: {driver: gpu.example.com, nodeName: fitted-0, pool: {name: more, generation: 1, resourceSliceCount: 1}, devices: [{name: three}]}
  - expect: {placed: {first+second+rest: {fitted: 10}}, hold: 1s}
