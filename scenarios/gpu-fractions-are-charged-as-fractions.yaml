about: >
  A claim of 20Gi of an 80Gi GPU costs a quarter. Under a max of one GPU four such pods run, on one device, which leaves
  the other for a pod that needs all of it.
controllers: true
featureGates: DRAConsumableCapacity=true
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
            - {name: b}
steps:
  - nodes: {name: node, count: 2, cpu: 16, gpus: {count: 1, shared: true}}
  - pods: {name: a, count: 6, queue: root.a, cpu: 1, claim: {memory: 20Gi}}
  - expect: {bound: {a: 4}, within: 15s}
  - pods: {name: b, queue: root.b, cpu: 1, claim: {count: 1}}
  - expect: {bound: {a: 4, b: 1}, evicted: {a: 0}, within: 15s}
