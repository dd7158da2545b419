about: >
  Pods as Kubeflow Trainer makes them: two Jobs under one PodGroup, whose definition is installed
  while the scheduler runs. The launcher comes only once the workers run, and finds its room held.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 5}
  - pods:
      {name: worker, count: 2, queue: root.a, cpu: 2, labels: {applicationId: "", scheduling.x-k8s.io/pod-group: train},
       owner: {apiVersion: batch/v1, kind: Job, name: train-node-0, uid: 11111111-1111-1111-1111-111111111111, controller: true}}
  - expect: {reason: {worker: {InvalidGang: 2}}, message: {worker: PodGroup train}, hold: 1s}
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: podgroups.scheduling.x-k8s.io, annotations: {api-approved.kubernetes.io: unapproved}}
      spec:
        group: scheduling.x-k8s.io
        scope: Namespaced
        names: {kind: PodGroup, plural: podgroups}
        versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  - apply:
      apiVersion: scheduling.x-k8s.io/v1alpha1
      kind: PodGroup
      metadata: {name: train, namespace: default}
      spec: {minMember: 3, minResources: {cpu: "5"}, scheduleTimeoutSeconds: 300}
  - expect: {bound: {worker: 2}, hold: 1s}
  - pods: {name: other, queue: root.a, cpu: 1}
  - expect: {bound: {other: 0}, hold: 2s}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {other: 0}}
  - pods:
      {name: launcher, queue: root.a, cpu: 1, labels: {applicationId: "", scheduling.x-k8s.io/pod-group: train},
       owner: {apiVersion: batch/v1, kind: Job, name: train-launcher-0, uid: 22222222-2222-2222-2222-222222222222, controller: true}}
  - expect: {bound: {launcher: 1, other: 0}, hold: 1s}
