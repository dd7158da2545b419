about: >
  Pods as spark-operator makes them. The executors' room is held on the nodes that their group
  selects. Their GPUs are not declared, so they are placed at their real size, with a warning.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: small, cpu: 8}
  - nodes: {name: gpu, cpu: 4, gpu: 2, taints: [{key: gpu, effect: NoSchedule}]}
  - pods:
      name: driver
      queue: root.a
      cpu: 1
      memory: 896Mi
      labels: {applicationId: "", spark-app-selector: spark-3f9c, spark-role: driver}
      owner: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, name: pi, uid: 11111111-1111-1111-1111-111111111111, controller: true}
      annotations:
        yunikorn.apache.org/task-group-name: spark-driver
        yunikorn.apache.org/task-groups: >-
          [{"name":"spark-driver","minMember":1,"minResource":{"cpu":"1","memory":"896Mi"}},
          {"name":"spark-executor","minMember":2,"minResource":{"cpu":"2","memory":"896Mi"},
          "nodeSelector":{"set":"gpu"},"tolerations":[{"key":"gpu","operator":"Exists"}]}]
  - expect: {bound: {driver: 1}, demand: 0, hold: 1s}
  - pods: {name: other, queue: root.a, cpu: 1, spec: &onGPU {nodeSelector: {set: gpu}, tolerations: [{key: gpu, operator: Exists}]}}
  - expect: {bound: {other: 0}, hold: 2s}
  - pods:
      name: executor
      count: 2
      queue: root.a
      cpu: 2
      memory: 896Mi
      gpu: 1
      labels: {applicationId: "", spark-app-selector: spark-3f9c, spark-role: executor}
      annotations: {yunikorn.apache.org/task-group-name: spark-executor}
      spec: *onGPU
  - expect: {placed: {executor: {gpu: 2}}, bound: {other: 0}, event: {executor-0: nvidia.com/gpu}, hold: 1s}
