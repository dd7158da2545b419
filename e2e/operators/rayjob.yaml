about: >
  A RayJob is a gang of a head, two workers and a submitter, which KubeRay makes only once the others run. Room is held for
  the submitter, and for a worker that fails. The RayJob outlives a preemption and two restarts of allot.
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
      metadata: {name: tune, namespace: default, labels: {ray.io/gang-scheduling-enabled: "true", yunikorn.apache.org/queue: root.a}}
      spec:
        entrypoint: python tune.py
        submitterPodTemplate:
          metadata: {labels: {set: submitter}, annotations: &whole {allot.dev/gang-eviction: whole}}
          spec:
            restartPolicy: Never
            containers: &containers [{name: ray, image: none, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}]
        rayClusterSpec:
          headGroupSpec:
            template: {metadata: {labels: {set: head}, annotations: *whole}, spec: {containers: *containers}}
          workerGroupSpecs:
            - groupName: workers
              replicas: 2
              minReplicas: 2
              maxReplicas: 2
              template: {metadata: {labels: {set: worker}, annotations: *whole}, spec: {containers: *containers}}
  - expect: {unschedulable: {head+worker: 3}, demand: 1, within: 120s, hold: 2s}
  - pods: {name: later, queue: root.a, cpu: 1, spec: {nodeSelector: {set: second}}}
  - nodes: {name: second, cpu: 1}
  - expect: {bound: {head+worker+submitter: 4, later: 0}, demand: 0, within: 60s, hold: 2s}

  # A worker fails, and KubeRay replaces it.
  - delete: {set: later}
  - pods: {name: later, queue: root.a, cpu: 1}
  - end: {set: worker, count: 1, as: Failed}
  - expect: {bound: {head+worker+submitter: 4, later: 0}, within: 60s, hold: 4s}

  - scheduler: kill
  - scheduler: start
  - expect: {bound: {head+worker+submitter: 4, later: 0}, evicted: {head+worker+submitter: 0}, hold: 8s}
  - delete: {set: later}

  - pods: {name: urgent, queue: root.b, cpu: 2}
  - expect: {bound: {urgent: 1, head+worker+submitter: 0}, exist: {head+worker+submitter: 4}, within: 60s, hold: 2s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {head+worker+submitter: 0}, hold: 8s}
  - finishSet: urgent
  - expect: {bound: {head+worker+submitter: 4}, within: 60s, hold: 2s}
