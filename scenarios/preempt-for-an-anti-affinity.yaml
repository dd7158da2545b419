about: >
  The node has room, and the one victim is the pod that the preemptor must not run beside.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 2}}}
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: noisy, queue: root.a, cpu: 1}
  - expect: {bound: {noisy: 1}, hold: 1s}
  - pods: {name: young, count: 3, queue: root.a, cpu: 1}
  - expect: {bound: {young: 3}, hold: 1s}
  - pods:
      name: b
      queue: root.b
      cpu: 1
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {set: noisy}}}]
  - expect: {bound: {b: 1}, evicted: {noisy: 1, young: 0}, within: 40s}
