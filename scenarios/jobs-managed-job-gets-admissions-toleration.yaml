about: >
  GPU nodes are tainted, and the API server gives the toleration to every pod that asks for a GPU. A managed Job has no
  pod that would show that, and is resumed all the same.
controllers: true
serverFlags: [--enable-admission-plugins=ExtendedResourceToleration]
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", queues: [{name: a}]}
steps:
  - nodes: {name: gpu, count: 2, cpu: 4, gpu: 1, taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        parallelism: 2
        completions: 2
        template:
          metadata: {labels: {set: train, queue: root.a}}
          spec:
            schedulerName: yunikorn
            restartPolicy: Never
            containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 1}}}]
  - expect: {bound: {train: 2}, demand: 0}
