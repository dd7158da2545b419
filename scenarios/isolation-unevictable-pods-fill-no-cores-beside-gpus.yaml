about: >-
  Only GPUs are guaranteed, and they bring the cores beside them. Unevictable pods cannot keep those from the GPUs' owner.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {guaranteed: {nvidia.com/gpu: 8}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 16, gpu: 8}
  - pods: {name: hog, count: 4, queue: root.b, cpu: 4, annotations: {allot.dev/evictable: "false"}}
  - pods: {name: service, queue: root.a, cpu: 4, gpu: 2, annotations: {allot.dev/evictable: "false"}}
  - pods: {name: owner, queue: root.a, cpu: 12, gpu: 6}
  - expect: {bound: {hog: 0, service: 1, owner: 1}}
