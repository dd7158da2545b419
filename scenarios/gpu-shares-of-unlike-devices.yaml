about: >
  20Gi is a quarter of one GPU and half of another, and both fill up. So does a GPU in thirds.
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
steps:
  - nodes: {name: large, cpu: 16, gpus: {count: 1, shared: true}}
  - nodes: {name: small, cpu: 16, gpus: {count: 1, shared: true, memory: 40Gi}}
  - pods: {name: a, count: 7, queue: root.a, cpu: 1, claim: {memory: 20Gi}}
  - expect: {placed: {a: {large: 4, small: 2}}, unschedulable: {a: 1}}
  - nodes: {name: odd, cpu: 16, gpus: {count: 1, shared: true, memory: 60Gi}}
  - pods: {name: a, count: 3, queue: root.a, cpu: 1, claim: {memory: 20Gi}}
  - expect: {placed: {a: {large: 4, small: 2, odd: 3}}}
