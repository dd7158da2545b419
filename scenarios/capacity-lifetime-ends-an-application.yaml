about: >
  An application that outlives its queue's limit is evicted, and the pods that replace it wait.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, properties: {application.max.lifetime: 8s}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: slow, count: 2, queue: root.a, cpu: 1, recreate: true}
  - pods: {name: free, queue: root.b, cpu: 1}
  - expect: {bound: {slow: 2, free: 1}, hold: 1s}
  - expect: {evicted: {slow: 2, free: 0}, bound: {slow: 0}, reason: {slow: {LifetimeExceeded: 2}}, event: {slow-0: outlived the 8s}}
