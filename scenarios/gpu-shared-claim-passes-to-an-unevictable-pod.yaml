about: >-
  When the pod that is charged for a claim goes, an unevictable user takes the charge, and not an older one that may be evicted.
  So the GPU that it keeps from others still counts against its queue's guarantee.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {guaranteed: {nvidia.com/gpu: 1}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 2}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: shared, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: bearer, queue: root.a, cpu: 1, annotations: &safe {allot.dev/evictable: "false"}, spec: &shares {resourceClaims: [{name: gpu, resourceClaimName: shared}]}}
  - expect: {bound: {bearer: 1}}
  - pods: {name: older, queue: root.a, cpu: 1, spec: *shares}
  - pods: {name: pin, queue: root.a, cpu: 1, annotations: *safe, spec: *shares}
  - pods: {name: stranger, queue: root.b, annotations: *safe, spec: *shares}
  - expect: {bound: {older: 1, pin: 1, stranger: 0}}
  - delete: {set: bearer}
  - pods: {name: more, queue: root.a, cpu: 1, annotations: *safe, claim: {count: 1}}
  - expect: {bound: {more: 0}, hold: 10s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {more: 0}, hold: 10s}
