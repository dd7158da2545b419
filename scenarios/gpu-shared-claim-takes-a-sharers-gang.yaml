about: >
  A sharer's gang goes with it. The pod that waits has a claim that goes to the plugin.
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
            - {name: b, resources: {guaranteed: {nvidia.com/gpu: 1}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 1}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: one, namespace: default}
      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: a, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {a: 1}}
  - pods: {name: member, app: job, annotations: {allot.dev/gang-size: "2"}, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - pods: {name: other, app: job, annotations: {allot.dev/gang-size: "2"}, queue: root.a, cpu: 1}
  - pods: {name: apart, queue: root.a, cpu: 1}
  - expect: {bound: {member: 1, other: 1, apart: 1}}
  - pods: {name: b, queue: root.b, cpu: 1, claim: {requests: [{name: all, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}}]}}
  - expect: {bound: {b: 1}, evicted: {a: 1, member: 1, other: 1, apart: 0}, within: 60s}
