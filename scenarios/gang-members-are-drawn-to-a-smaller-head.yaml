about: A gang whose workers need to be beside its smaller head starts.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: node, count: 2, cpu: 8}
  - pods: {name: head, app: g, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3"}}
  - pods: {name: worker, app: g, count: 2, queue: root.a, cpu: 2, annotations: {allot.dev/gang-size: "3"}, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {set: head}}}]}}}}
  - expect: {bound: {head: 1, worker: 2}}
