about: A managed JobSet waits without pods, is suspended by a preemption, is resumed after a restart of allot, and completes.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues: [{name: a}, {name: b, resources: {guaranteed: {vcore: 4}}}]
steps:
  - nodes: {name: first, cpu: 3}
  - apply:
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: train, namespace: default, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        replicatedJobs:
          - name: workers
            replicas: 2
            template:
              spec:
                parallelism: 2
                completions: 2
                backoffLimit: 0
                template:
                  metadata: {labels: {set: train, queue: root.a}}
                  spec:
                    schedulerName: yunikorn
                    restartPolicy: Never
                    containers: [{name: main, image: none, resources: {requests: {cpu: 1}}}]
  - expect: {exist: {train: 0}, demand: 4, within: 120s, hold: 2s}
  - nodes: {name: second, cpu: 1}
  - expect: {bound: {train: 4}, demand: 0, within: 60s, hold: 2s}

  - pods: {name: urgent, queue: root.b, count: 4, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - expect: {bound: {urgent: 4}, exist: {train: 0}, within: 60s, hold: 4s}
  - scheduler: kill
  - scheduler: start
  - expect: {exist: {train: 0}, hold: 8s}
  - finishSet: urgent
  - expect: {bound: {train: 4}, within: 60s, hold: 2s}

  - finishSet: train
  - expect: {exist: {train: 0}, event: {train: completed}, within: 60s, hold: 2s}
