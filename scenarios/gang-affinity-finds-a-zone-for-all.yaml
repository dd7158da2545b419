about: A gang that keeps to one zone by pod affinity takes the zone that holds it.
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a}]}
steps:
  - nodes: {name: east, cpu: 2, labels: {zone: a}}
  - nodes: {name: west, count: 2, cpu: 2, labels: {zone: b}}
  - pods: {name: g, count: 4, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "4"}, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {set: g}}}]}}}}
  - expect: {bound: {g: 4}, within: 900s}
