about: >
  Executors that must not share a node are held for on different nodes, and the holds keep other
  such pods away.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: first, cpu: 16}
  - pods:
      name: driver
      app: spark
      queue: root.a
      cpu: 1
      annotations:
        yunikorn.apache.org/task-group-name: driver
        yunikorn.apache.org/task-groups: >-
          [{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
          {"name": "executor", "minMember": 2, "minResource": {"cpu": "1"}, "labels": {"alone": "yes"},
          "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
          [{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"alone": "yes"}}}]}}}]
  - expect: {unschedulable: {driver: 1}, demand: 2, hold: 1s}
  - nodes: {name: second, cpu: 16}
  - expect: {bound: {driver: 1}, hold: 1s}
  - pods: {name: other, queue: root.a, cpu: 1, labels: {alone: "yes"}}
  - expect: {unschedulable: {other: 1}, hold: 1s}
  - pods:
      name: executor
      app: spark
      count: 2
      queue: root.a
      cpu: 1
      labels: {alone: "yes"}
      annotations: {yunikorn.apache.org/task-group-name: executor}
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {alone: "yes"}}}]
  - expect: {placed: {executor: {first: 1, second: 1}}, bound: {other: 0}, hold: 1s}
