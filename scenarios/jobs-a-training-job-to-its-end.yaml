about: >
  The story of docs/training.md. A training Job waits whole, starts, keeps the room of a member that fails, is preempted with
  no failure counted, starts again, runs its last index alone, and completes. allot is restarted along the way.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues: [{name: research}, {name: prod, resources: {guaranteed: {nvidia.com/gpu: 8}}}]
steps:
  - nodes: {name: node, count: 3, cpu: 16, gpu: 8}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train}
      spec:
        parallelism: 4
        completions: 4
        completionMode: Indexed
        backoffLimit: 2
        template:
          metadata: {labels: {set: train, queue: root.research}, annotations: {allot.dev/gang-size: "4"}}
          spec:
            schedulerName: yunikorn
            restartPolicy: Never
            containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect:
      unschedulable: {train: 4}
      message: {train: "The gang of 4 needs nvidia.com/gpu=8,pods=1 for each of 4 members, and there is room for 3."}
      hold: 1s
  - nodes: {name: fourth, cpu: 16, gpu: 8}
  - expect: {bound: {train: 4}, hold: 2s}

  - pods: {name: later, queue: root.research, gpu: 8}
  - end: {set: train, count: 1, as: Failed}
  - expect: {failed: {train: 1}, bound: {later: 0}, hold: 1s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {train: 4, later: 0}, within: 30s, hold: 1s}
  - delete: {set: later}

  - pods: {name: urgent, queue: root.prod, gpu: 8}
  - expect: {bound: {urgent: 1, train: 0}, evicted: {train: 4}, exist: {train: 4}, hold: 1s}
  - pods: {name: younger, queue: root.research, gpu: 8, spec: {schedulingGates: [{name: wait}]}}
  - scheduler: kill
  - finishSet: urgent
  - patch: {set: younger, body: {spec: {schedulingGates: null}}}
  - scheduler: start
  - expect: {bound: {train: 4, younger: 0}, hold: 2s}

  - end: {set: train, count: 3, as: Succeeded}
  - expect: {bound: {train: 1, younger: 1}, hold: 2s}
  - end: {set: train, count: 1, as: Evicted}
  - expect: {evicted: {train: 5}, hold: 1s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {train: 1}, within: 60s, hold: 1s}
  - finishSet: train
  - expect: {exist: {train: 0}, event: {train: Job completed}, hold: 1s}
