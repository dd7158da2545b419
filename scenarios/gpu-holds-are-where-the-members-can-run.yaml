about: >
  Room for a gang's missing members is not held on GPUs that only claims can have, if they ask the device plugin.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a}
steps:
  - nodes: {name: claims, cpu: 16, gpus: {count: 2}}
  - patch: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, name: gpu.nvidia.com, body: {spec: {extendedResourceName: null}}}
  - sleep: 1s
  - pods:
      name: driver
      queue: root.a
      cpu: 1
      annotations:
        yunikorn.apache.org/task-group-name: driver
        yunikorn.apache.org/task-groups: >
          [{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
           {"name": "worker", "minMember": 2, "minResource": {"cpu": "1", "nvidia.com/gpu": "1"}}]
  - expect: {bound: {driver: 0}}
  - nodes: {name: plugin, cpu: 16, gpu: 2}
  - expect: {bound: {driver: 1}}
