about: >
  An allocated claim that no pod uses keeps its GPU from others, and a pod that names it gets that GPU.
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
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 2}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: kept, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
      status:
        allocation:
          # Kubernetes' plugin adds a time where there is none, which a 1.37 server then refuses.
          allocationTimestamp: "2026-01-01T00:00:00Z"
          devices: {results: [{request: gpu, driver: gpu.nvidia.com, pool: node-0, device: gpu-0}]}
  - sleep: 1s
  - pods: {name: a, count: 2, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {a: 1}, unschedulable: {a: 1}}
  - pods: {name: owner, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: kept}]}}
  - expect: {bound: {a: 1, owner: 1}}
