about: >
  A JobSet of two Jobs is one gang of four. It starts whole, keeps the room of a member that fails, is restarted by its
  controller after a second failure, outlives a preemption and two restarts of allot, and completes.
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
      metadata: {name: train, namespace: default}
      spec:
        failurePolicy: {maxRestarts: 1}
        replicatedJobs:
          - name: workers
            replicas: 2
            template:
              spec:
                parallelism: 2
                completions: 2
                backoffLimit: 1
                template:
                  metadata: {labels: {set: train, queue: root.a}, annotations: {allot.dev/gang-size: "4"}}
                  spec:
                    schedulerName: yunikorn
                    restartPolicy: Never
                    containers: [{name: main, image: none, resources: {requests: {cpu: 1}}}]
  - expect: {unschedulable: {train: 4}, bound: {train: 0}, within: 120s, hold: 2s}
  - nodes: {name: second, cpu: 1}
  - expect: {bound: {train: 4}, hold: 2s}

  # A member fails, and its Job replaces it.
  - pods: {name: later, queue: root.a, cpu: 1}
  - end: {set: train, count: 1, as: Failed}
  - expect: {failed: {train: 1}, bound: {train: 4, later: 0}, within: 60s, hold: 2s}

  - scheduler: kill
  - scheduler: start
  - expect: {bound: {train: 4, later: 0}, evicted: {train: 0}, hold: 8s}
  - delete: {set: later}

  # The second failure ends that Job, and the JobSet makes both anew.
  - end: {set: train, count: 1, as: Failed}
  - expect: {evicted: {train: 3}, bound: {train: 4}, exist: {train: 4}, within: 90s, hold: 2s}

  # Counted as failures, these evictions would end the JobSet.
  - pods: {name: urgent, queue: root.b, cpu: 2}
  - expect: {bound: {urgent: 1, train: 0}, evicted: {train: 7}, exist: {train: 4}, within: 60s, hold: 2s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {train: 0}, hold: 8s}
  - finishSet: urgent
  - expect: {bound: {train: 4}, within: 60s, hold: 2s}

  - finishSet: train
  - expect: {exist: {train: 0}, event: {train: completed}, within: 60s, hold: 2s}
