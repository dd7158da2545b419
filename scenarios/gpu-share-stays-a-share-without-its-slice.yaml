about: >
  While the slice of a node is missing, as when its kubelet restarts, the shares on it are charged as before.
controllers: true
featureGates: DRAConsumableCapacity=true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {nvidia.com/gpu: 1}}}
steps:
  - nodes: {name: first, cpu: 16, gpus: {count: 1, shared: true}}
  - pods: {name: early, count: 2, queue: root.a, cpu: 1, claim: {memory: 20Gi}}
  - expect: {bound: {early: 2}}
  - delete: {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, name: first-0}
  - nodes: {name: second, cpu: 16, gpus: {count: 1, shared: true}}
  - pods: {name: late, count: 3, queue: root.a, cpu: 1, claim: {memory: 20Gi}}
  - expect: {bound: {late: 2}}
