about: An unevictable pod does not join the claim of a borrower, which would keep its GPU from the owner.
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
            - {name: owner, resources: {guaranteed: {nvidia.com/gpu: 1}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 1}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: shared, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: bearer, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: shared}]}}
  - expect: {bound: {bearer: 1}}
  - pods: {name: pin, queue: root.a, cpu: 1, annotations: {allot.dev/evictable: "false"}, spec: {resourceClaims: [{name: gpu, resourceClaimName: shared}]}}
  - expect: {bound: {pin: 0}}
  - pods: {name: owner, queue: root.owner, cpu: 1, claim: {count: 1}}
  - expect: {bound: {owner: 1}}
