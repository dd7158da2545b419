about: >
  A queue that is guaranteed half of the GPUs gets them back from a borrower when both ask by resource claims.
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
            - {name: a, resources: {guaranteed: 50%}}
            - {name: b, resources: {guaranteed: 50%}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 4}}
  - pods: {name: a, count: 4, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {bound: {a: 4}, hold: 1s}
  - pods: {name: b, count: 2, queue: root.b, cpu: 1, claim: {count: 1}}
  - expect: {bound: {a: 2, b: 2}, evicted: {a: 2}}
