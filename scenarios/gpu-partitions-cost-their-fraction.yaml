about: >
  Half a GPU as a MIG partition costs 0.5, so a max of 0.5 admits one.
controllers: true
needs: [resource.k8s.io/v1/devicetaintrules]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, resources: {max: {nvidia.com/gpu: 0.5}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 16}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: mig.nvidia.com}, spec: {}}
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: counters}
      spec:
        driver: gpu.nvidia.com
        nodeName: node-0
        pool: {name: node-0, generation: 1, resourceSliceCount: 2}
        sharedCounters: [{name: gpu-0-counter-set, counters: {memory: {value: 80Gi}}}]
  - apply:
      apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: devices}
      spec:
        driver: gpu.nvidia.com
        nodeName: node-0
        pool: {name: node-0, generation: 1, resourceSliceCount: 2}
        devices:
          - {name: half-0, consumesCounters: [{counterSet: gpu-0-counter-set, counters: {memory: {value: 40Gi}}}], attributes: {type: {string: mig}}}
          - {name: half-1, consumesCounters: [{counterSet: gpu-0-counter-set, counters: {memory: {value: 40Gi}}}], attributes: {type: {string: mig}}}
  - pods: {name: a, count: 2, queue: root.a, cpu: 1, claim: {requests: [{name: gpu, exactly: {deviceClassName: mig.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - expect: {bound: {a: 1}, message: {a: is at 0.5 of its max of 0.5}}
  - pods: {name: b, count: 2, queue: root.b, cpu: 1, claim: {requests: [{name: gpu, exactly: {deviceClassName: mig.nvidia.com, allocationMode: ExactCount, count: 1}}]}}
  - expect: {bound: {a: 1, b: 1}, unschedulable: {b: 1}}
