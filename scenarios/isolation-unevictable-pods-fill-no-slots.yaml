about: >-
  Unevictable pods that request nothing take pod slots. They need a guarantee for those, or they could void another queue's.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {guaranteed: {vcore: 4}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: hog, count: 110, queue: root.b, annotations: {allot.dev/evictable: "false"}}
  - pods: {name: service, queue: root.a, annotations: {allot.dev/evictable: "false"}}
  - pods: {name: owner, queue: root.a, cpu: 2}
  - expect: {bound: {hog: 0, service: 1, owner: 1}}
