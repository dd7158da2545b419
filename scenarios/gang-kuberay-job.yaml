about: >
  Pods as KubeRay makes them for a RayJob with no application ID. Head, workers and submitter are
  one gang, the submitter comes last, and a group with a minimum of 0 asks for nothing until it has
  pods.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: first, cpu: 3}
  - pods:
      name: head
      queue: root.a
      cpu: 1
      labels: {applicationId: "", ray.io/cluster: tune-x7k2p, ray.io/node-type: head, ray.io/group: headgroup}
      owner: &cluster {apiVersion: ray.io/v1, kind: RayCluster, name: tune-x7k2p, uid: 11111111-1111-1111-1111-111111111111, controller: true}
      annotations:
        yunikorn.apache.org/task-group-name: headgroup
        yunikorn.apache.org/task-groups: &groups >-
          [{"minResource":{"cpu":"1"},"name":"headgroup","minMember":1},{"minResource":{"cpu":"1"},"name":"workers","minMember":2},
          {"minResource":{"cpu":"1"},"name":"spare","minMember":0},{"minResource":{"cpu":"500m","memory":"200Mi"},"name":"submittergroup","minMember":1}]
  - pods:
      name: worker
      count: 2
      queue: root.a
      cpu: 1
      labels: {applicationId: "", ray.io/cluster: tune-x7k2p, ray.io/node-type: worker, ray.io/group: workers}
      owner: *cluster
      annotations: {yunikorn.apache.org/task-group-name: workers, yunikorn.apache.org/task-groups: *groups}
  - expect: {unschedulable: {head+worker: 3}, demand: 1, hold: 1s}
  - nodes: {name: second, cpu: 500m}
  - expect: {bound: {head+worker: 3}, hold: 1s}
  - pods: {name: other, queue: root.a, cpu: 500m}
  - pods:
      name: spare
      queue: root.a
      cpu: 1
      labels: {applicationId: "", ray.io/cluster: tune-x7k2p, ray.io/node-type: worker, ray.io/group: spare}
      owner: *cluster
      annotations: {yunikorn.apache.org/task-group-name: spare, yunikorn.apache.org/task-groups: *groups}
  - expect: {bound: {other+spare: 0}, hold: 2s}
  - pods:
      name: submitter
      queue: root.a
      cpu: 500m
      memory: 200Mi
      labels: {applicationId: "", batch.kubernetes.io/job-name: tune, ray.io/originated-from-cr-name: tune, ray.io/originated-from-crd: RayJob}
      owner: {apiVersion: batch/v1, kind: Job, name: tune, uid: 22222222-2222-2222-2222-222222222222, controller: true}
      annotations: {yunikorn.apache.org/task-group-name: submittergroup, yunikorn.apache.org/task-groups: *groups}
  - expect: {bound: {submitter: 1, other+spare: 0}, demand: 0, hold: 1s}
  - nodes: {name: third, cpu: 2}
  - expect: {bound: {other+spare: 2}, hold: 1s}
