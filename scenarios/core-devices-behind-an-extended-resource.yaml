about: >
  A resource that no node counts, and that a device class supplies, is placed by its devices and
  counted against quota.
needs: [resource.k8s.io/v1/devicetaintrules]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {nvidia.com/gpu: 2}}}
steps:
  - nodes: {name: bare, count: 2, cpu: 16}
  - nodes: {name: fitted, cpu: 4}
  - pods: {name: job, count: 4, queue: root.a, cpu: 1, gpu: 1}
  - expect: {bound: {job: 0}, hold: 1s}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: fitted}
      spec: {driver: gpu.example.com, nodeName: fitted-0, pool: {name: fitted, generation: 1, resourceSliceCount: 1}, devices: [{name: one}, {name: two}, {name: three}]}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: nvidia.com/gpu}}
  - expect: {placed: {job: {fitted: 2}}, reason: {job: {QueueMax: 2}}}
