about: >
  A managed Job whose pods declare more hours than its queue's budget has is not resumed. A shorter one behind it is.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, budget: {period: month, hours: {vcore: 10}}}
steps:
  - nodes: {name: node, cpu: 8}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: long, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        parallelism: 2
        completions: 2
        template:
          metadata: {labels: {set: long, queue: root.a}, annotations: {allot.dev/max-runtime: 10h}}
          spec:
            schedulerName: yunikorn
            restartPolicy: Never
            containers: [{name: main, image: none, resources: {requests: {cpu: "1"}}}]
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: short, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        parallelism: 2
        completions: 2
        template:
          metadata: {labels: {set: short, queue: root.a}, annotations: {allot.dev/max-runtime: 1h}}
          spec:
            schedulerName: yunikorn
            restartPolicy: Never
            containers: [{name: main, image: none, resources: {requests: {cpu: "1"}}}]
  - expect: {bound: {short: 2}, exist: {long: 0}, hold: 10s}
