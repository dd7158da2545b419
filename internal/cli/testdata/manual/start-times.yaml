about: A queue's max keeps a Job waiting.
controllers: true
queues: "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: research, resources: {max: {nvidia.com/gpu: 32}}}]}]}]"
steps:
  - nodes: {name: gpu, count: 5, cpu: 16, gpu: 8}
  - pods: {name: sweep, namespace: research, queue: root.research, count: 5, gpu: 4, user: bo, annotations: {allot.dev/max-runtime: 3h}}
  - pods: {name: tune, namespace: research, queue: root.research, gpu: 8, user: ann, annotations: {allot.dev/max-runtime: 1h}}
  - sleep: 20m
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train, namespace: research}
      spec:
        template:
          metadata: {labels: {set: train, queue: root.research}}
          spec:
            schedulerName: allot
            restartPolicy: Never
            containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {reason: {train: {QueueMax: 1}}, hold: 1m}
