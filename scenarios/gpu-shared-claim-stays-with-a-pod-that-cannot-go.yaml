about: >
  No pod of a shared claim is evicted while another scheduler's pod uses it, or one of the queue that waits.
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
  - pods: {name: a, count: 2, queue: root.a, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {a: 2}}
  - pods: {name: foreign, cpu: 1, spec: {schedulerName: other, nodeName: node-0, resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - pods: {name: b, queue: root.b, cpu: 1, claim: {count: 1}}
  - expect: {evicted: {a: 0}, hold: 10s}
  - pods: {name: own, queue: root.b, cpu: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
  - expect: {bound: {own: 1}}
  - delete: {set: foreign}
  - expect: {evicted: {a: 0}, hold: 40s}
