about: >
  A selector that is too costly to try on every device does not let a claim of another class pass the max of GPUs.
controllers: true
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
  - nodes: {name: node, cpu: 16, gpus: {count: 4}}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: other.example.com}, spec: {}}
  - pods:
      name: job
      count: 3
      queue: root.a
      cpu: 1
      claim:
        requests:
          - name: one
            exactly:
              deviceClassName: other.example.com
              allocationMode: ExactCount
              count: 1
              selectors: [{cel: {expression: "[0,1,2,3,4,5,6,7,8,9].all(x, [0,1,2,3,4,5,6,7,8,9].all(y, [0,1,2,3,4,5,6,7,8,9].all(z, x + y + z >= 0)))"}}]
  - expect: {bound: {job: 1}, reason: {job: {QueueMax: 2}}}
