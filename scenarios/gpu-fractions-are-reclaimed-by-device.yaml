about: >
  A guarantee of one GPU clears one device of its shares, and no more.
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
            - {name: a}
            - {name: b, resources: {guaranteed: {nvidia.com/gpu: 1}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 2, shared: true}}
  - pods: {name: a, count: 8, queue: root.a, cpu: 1, claim: {memory: 20Gi}}
  - expect: {bound: {a: 8}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 1, claim: {count: 1}}
  - expect: {bound: {a: 4, b: 1}, evicted: {a: 4}}
