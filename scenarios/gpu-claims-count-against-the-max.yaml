about: >
  A queue with a max of 4 GPUs gets 4, whether its pods ask by nvidia.com/gpu or by resource claims.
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
            - {name: a, resources: {max: {nvidia.com/gpu: 4}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 8}}
  - pods: {name: a, count: 8, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {a: 4}, within: 15s, hold: 8s}
