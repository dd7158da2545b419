about: >
  A managed Job whose pods ask the device plugin is not resumed for GPUs that only claims can have. A task group does not say
  how its members get their GPUs, so it may hold those.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", queues: [{name: a}]}
steps:
  - nodes: {name: claims, cpu: 16, gpus: {count: 4}}
  - patch: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, name: gpu.nvidia.com, body: {spec: {extendedResourceName: null}}}
  - sleep: 1s
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: job, namespace: default, labels: {allot.dev/managed: "true"}}
      spec:
        suspend: true
        parallelism: 2
        template:
          metadata: {labels: {set: job, queue: root.a}}
          spec:
            schedulerName: yunikorn
            restartPolicy: Never
            containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 1}}}]
  - pods:
      name: driver
      queue: root.a
      cpu: 1
      annotations:
        yunikorn.apache.org/task-group-name: driver
        yunikorn.apache.org/task-groups: >
          [{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
           {"name": "worker", "minMember": 2, "minResource": {"cpu": "1", "nvidia.com/gpu": "1"}}]
  - expect: {bound: {driver: 1}, exist: {job: 0}}
  - nodes: {name: plugin, cpu: 16, gpu: 2}
  - expect: {placed: {job: {plugin: 2}}}
