about: >
  A pod that borrows cores is evicted for them alone, though its claim is shared with a pod that cannot go.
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
            - {name: b, resources: {guaranteed: {vcore: 8}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 1}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: one, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: a, queue: root.a, cpu: 12, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {a: 1}}
  - pods: {name: own, queue: root.b, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {own: 1}}
  - pods: {name: b, queue: root.b, cpu: 6}
  - expect: {bound: {b: 1, own: 1}, evicted: {a: 1}, within: 60s}
