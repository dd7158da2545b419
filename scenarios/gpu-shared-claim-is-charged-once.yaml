about: >
  A gang shares one claim under a max of one GPU. The charge stays for as long as any of its pods does.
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
steps:
  - nodes: {name: node, count: 2, cpu: 16, gpus: {count: 2}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: one, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: gang, count: 3, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3"}, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {gang: 3}}
  - pods: {name: joins, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - pods: {name: other, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {joins: 1, other: 0}, reason: {other: {QueueMax: 1}}}
  - delete: {set: gang}
  - expect: {bound: {joins: 1, other: 0}}
  - delete: {set: joins}
  - expect: {bound: {other: 1}}
