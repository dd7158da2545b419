about: >
  A pod does not join another queue's claim, though its own max has room now: it could inherit the charge when that is full.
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
            - {name: a, resources: {max: {nvidia.com/gpu: 1}}}
            - {name: c}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 4}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: one, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: old, queue: root.c, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {old: 1}}
  - pods: {name: joins, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {joins: 0}, reason: {joins: {ClaimNotReady: 1}}}
  - pods: {name: own, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {own: 1}}
  - delete: {set: old}
  - expect: {bound: {joins: 0}, reason: {joins: {QueueMax: 1}}}
  - delete: {set: own}
  - expect: {bound: {joins: 1}}
