about: >
  A plain Job that allows no failure loses two of its three pods to a preemption. It is not ended, its pods are replaced with
  no back-off, and across a restart they start ahead of a pod that came after the Job but before them.
controllers: true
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
  - nodes: {name: node, cpu: 3}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 3
        completions: 3
        backoffLimit: 0
        template:
          metadata: {labels: {set: work, queue: root.a}}
          spec: {schedulerName: yunikorn, restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {cpu: 1}}}]}
  - expect: {bound: {work: 3}, hold: 2s, within: 60s}
  - pods: {name: later, queue: root.a, cpu: 1}
  - pods: {name: owner, count: 2, queue: root.b, cpu: 1}
  - expect: {bound: {owner: 2, work: 1}, evicted: {work: 2}, hold: 1s}
  - expect: {exist: {work: 3}, within: 5s, hold: 1s}
  - finishSet: work
  - expect: {bound: {work: 1, later: 0}, hold: 1s}
  - scheduler: kill
  - finishSet: work
  - scheduler: start
  - expect: {bound: {work: 1, later: 0}, hold: 2s}
