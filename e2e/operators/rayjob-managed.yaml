about: A managed RayJob waits without pods, is suspended by a preemption, and is resumed after a restart of allot.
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
      apiVersion: ray.io/v1
      kind: RayJob
      metadata: {name: tune, namespace: default, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        shutdownAfterJobFinishes: true
        entrypoint: python tune.py
        submitterPodTemplate:
          metadata: {labels: {set: submitter}}
          spec:
            schedulerName: yunikorn
            restartPolicy: Never
            containers: &containers [{name: ray, image: none, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}]
        rayClusterSpec:
          headGroupSpec:
            template: {metadata: {labels: {set: head, queue: root.a}}, spec: {schedulerName: yunikorn, containers: *containers}}
          workerGroupSpecs:
            - groupName: workers
              replicas: 2
              minReplicas: 2
              maxReplicas: 2
              template: {metadata: {labels: {set: worker}}, spec: {schedulerName: yunikorn, containers: *containers}}
  - expect: {exist: {head+worker+submitter: 0}, demand: 4, within: 120s, hold: 2s}
  - nodes: {name: second, cpu: 1}
  - expect: {bound: {head+worker+submitter: 4}, demand: 0, within: 60s, hold: 2s}

  - pods: {name: urgent, queue: root.b, count: 4, cpu: 1, annotations: {allot.dev/gang-size: "4"}}
  - expect: {bound: {urgent: 4}, exist: {head+worker+submitter: 0}, within: 60s, hold: 4s}
  - scheduler: kill
  - scheduler: start
  - expect: {exist: {head+worker+submitter: 0}, hold: 8s}
  - finishSet: urgent
  - expect: {bound: {head+worker+submitter: 4}, within: 60s, hold: 2s}
