about: >
  allot starts on what YuniKorn leaves: its settings, running pods and a gang that has replaced half of its
  placeholders. It waits while YuniKorn's scheduler runs. Then the gang gets the placeholders' room before
  older work does, and no real pod is evicted, although the gang's queue is below its guarantee.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 4}}}
steps:
  - scheduler: kill
  - nodes: {name: node, cpu: 6}
  - apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: yunikorn-defaults, namespace: yunikorn}
      data: {service.schedulingInterval: 1s, log.level: INFO, service.policyGroup: queues}
  - pods:
      name: rival
      namespace: yunikorn
      labels: {component: yunikorn-scheduler}
      spec: {nodeName: node-0, schedulerName: default-scheduler}
  - pods: {name: running, count: 2, queue: root.a, cpu: 1, spec: {nodeName: node-0}}
  - pods: {name: older, queue: root.a, cpu: 1}
  - pods: {name: free, queue: root.a}
  - pods:
      name: driver
      app: spark
      queue: root.b
      cpu: 1
      spec: {nodeName: node-0}
      annotations:
        yunikorn.apache.org/task-group-name: driver
        yunikorn.apache.org/task-groups: &groups >-
          [{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
          {"name": "executor", "minMember": 3, "minResource": {"cpu": "1"}}]
  - pods: {name: replaced, app: spark, cpu: 1, spec: {nodeName: node-0}, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - pods:
      name: placeholder
      app: spark
      count: 2
      cpu: 1
      spec: {nodeName: node-0, terminationGracePeriodSeconds: 0}
      annotations: &placeholder
        internal.yunikorn.apache.org/placeholder: "true"
        yunikorn.apache.org/task-group-name: executor
        yunikorn.apache.org/task-groups: *groups
  - pods: {name: unplaced, app: spark, annotations: *placeholder}
  - pods: {name: executor, app: spark, cpu: 1, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - scheduler: start
  - expect:
      bound: {free: 0, executor: 0, placeholder: 2}
      event: {rival-0: binds no pod, yunikorn-defaults: "does not use log.level, service.schedulingInterval."}
  - delete: {set: rival}
  - expect:
      bound: {free: 1, executor: 1, older: 0, placeholder: 0}
      evicted: {placeholder+unplaced: 3, running+driver+replaced: 0}
  - pods: {name: last, app: spark, cpu: 1, annotations: {yunikorn.apache.org/task-group-name: executor}}
  - expect: {bound: {last: 1, older: 0}, evicted: {running+driver+replaced: 0}}
