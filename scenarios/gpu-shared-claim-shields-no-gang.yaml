about: Another scheduler's pod shares the GPU of one member of a borrowing gang. The owner still gets the gang's other GPUs.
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
            - {name: owner, resources: {guaranteed: {nvidia.com/gpu: 3}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 3}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: shared, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: lead, app: gang, queue: root.a, cpu: 1, annotations: &gang {allot.dev/gang-size: "2"}, spec: {resourceClaims: [{name: gpu, resourceClaimName: shared}]}}
  - pods: {name: worker, app: gang, queue: root.a, cpu: 1, annotations: *gang, claim: {count: 2}}
  - expect: {bound: {lead: 1, worker: 1}}
  - pods: {name: foreign, cpu: 1, spec: {schedulerName: other, nodeName: node-0, resourceClaims: [{name: gpu, resourceClaimName: shared}]}}
  - pods: {name: owner, queue: root.owner, cpu: 1, claim: {count: 2}}
  - expect: {bound: {owner: 1, foreign: 1}, evicted: {lead: 1, worker: 1}}
