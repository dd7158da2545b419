about: >
  A managed Job that runs is scaled down, and its room goes to others at once. It is then scaled up on the full
  cluster, and the pod that runs is not evicted for the one that waits.
controllers: true
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", queues: [{name: a}]}
steps:
  - nodes: {name: node, count: 3, cpu: 4}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: sweep, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        parallelism: 3
        completions: 9
        template:
          metadata:
            labels: {set: sweep, queue: root.a}
            annotations: {allot.dev/gang-timeout: 10s}
          spec:
            schedulerName: yunikorn
            restartPolicy: Never
            containers: [{name: main, image: none, resources: {limits: {cpu: 4}}}]
  - expect: {bound: {sweep: 3}, hold: 1s}
  - pods: {name: later, count: 2, queue: root.a, cpu: 4}
  - patch: {apiVersion: batch/v1, kind: Job, name: sweep, body: {spec: {parallelism: 1}}}
  - expect: {bound: {sweep: 1, later: 2}, within: 10s, hold: 1s}
  - patch: {apiVersion: batch/v1, kind: Job, name: sweep, body: {spec: {parallelism: 2}}}
  - expect: {bound: {sweep: 1}, exist: {sweep: 2}, hold: 15s}
