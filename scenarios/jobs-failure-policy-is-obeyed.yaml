about: >
  Two Jobs of two pods are preempted. The one whose podFailurePolicy fails it on a disruption ends. The one whose policy
  ignores disruptions gets its new pods with no back-off.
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
            - {name: b, resources: {guaranteed: {vcore: 4}}}
steps:
  - nodes: {name: node, cpu: 4}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: fragile}
      spec:
        parallelism: 2
        podFailurePolicy: {rules: [{action: FailJob, onPodConditions: [{type: DisruptionTarget}]}]}
        template:
          metadata: {labels: {set: fragile, queue: root.a}}
          spec: &pod {schedulerName: yunikorn, restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {cpu: 1}}}]}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: patient}
      spec:
        parallelism: 2
        podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
        template:
          metadata: {labels: {set: patient, queue: root.a}}
          spec: *pod
  - expect: {bound: {fragile: 2, patient: 2}, hold: 1s, within: 60s}
  - pods: {name: owner, queue: root.b, cpu: 4}
  - expect: {bound: {owner: 1}, hold: 1s}
  - expect: {exist: {patient: 2, fragile: 0}, event: {fragile: DisruptionTarget matching FailJob}, within: 8s}
