about: >
  A Deployment that is a gang rolls out a revision that fits on no node. Its old pods run on past the gang's time-out.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", queues: [{name: a}]}
steps:
  - nodes: {name: node, count: 4, cpu: 4}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: serve}
      spec:
        replicas: 4
        selector: {matchLabels: {set: serve}}
        template:
          metadata:
            labels: {set: serve, queue: root.a}
            annotations: {allot.dev/gang-size: "4", allot.dev/gang-timeout: 10s}
          spec:
            schedulerName: yunikorn
            containers: [{name: main, image: none, resources: {limits: {cpu: 4}}}]
  - expect: {bound: {serve: 4}, hold: 2s}
  - patch:
      apiVersion: apps/v1
      kind: Deployment
      name: serve
      body: {spec: {template: {spec: {containers: [{name: main, image: none, resources: {limits: {cpu: 40}}}]}}}}
  - expect: {bound: {serve: 3}, hold: 20s}
