about: >
  A Deployment outlives its queue's lifetime. It says so, and stays ended across a restart. One that is made again under
  the same name is a new application, and runs.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, properties: {application.max.lifetime: 15s}}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: probe, queue: root.a}
  - expect: {bound: {probe: 1}, hold: 5s}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        selector: {matchLabels: {set: first}}
        template:
          metadata: {labels: {set: first, queue: root.a}}
          spec: &pod {schedulerName: yunikorn, containers: [{name: main, image: none}]}
  - expect: {bound: {first: 1}, hold: 1s}
  - expect: {bound: {first: 0}, reason: {first: {LifetimeExceeded: 1}}, event: {api: has outlived the 15s}, hold: 1s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {first: 0}}
  - delete: {apiVersion: apps/v1, kind: Deployment, name: api}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        selector: {matchLabels: {set: second}}
        template:
          metadata: {labels: {set: second, queue: root.a}}
          spec: *pod
  - expect: {bound: {second: 1}, within: 8s, hold: 1s}
