about: >
  Two Jobs of a JobSet run already when the scheduler starts, with nothing of allot's on their pods, as after an upgrade.
  They count against their queue's max, and as one of its two applications. They are as old as their JobSet, which is told
  when it has outlived the queue's lifetime.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, maxapplications: 2, resources: {max: {vcore: 3}}}
steps:
  - scheduler: kill
  - nodes: {name: node, cpu: 8}
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: jobsets.jobset.x-k8s.io}
      spec:
        group: jobset.x-k8s.io
        scope: Namespaced
        names: {kind: JobSet, plural: jobsets}
        versions: [{name: v1alpha2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  - sleep: 2s
  - apply: {apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: train}, spec: {}}
  - sleep: 20s
  - pods:
      {name: worker, queue: root.a, cpu: 1, spec: {nodeName: node-0}, labels: {applicationId: "", jobset.sigs.k8s.io/jobset-name: train},
       owner: {apiVersion: batch/v1, kind: Job, name: train-node-0, uid: 11111111-1111-1111-1111-111111111111, controller: true}}
  - pods:
      {name: launcher, queue: root.a, cpu: 1, spec: {nodeName: node-0}, labels: {applicationId: "", jobset.sigs.k8s.io/jobset-name: train},
       owner: {apiVersion: batch/v1, kind: Job, name: train-launcher-0, uid: 22222222-2222-2222-2222-222222222222, controller: true}}
  - pods: {name: other, count: 2, queue: root.a, cpu: 1}
  - scheduler: start
  - expect: {bound: {worker+launcher: 2, other: 1}, hold: 1s}
  - queues: |
      partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [{name: a, properties: {application.max.lifetime: 20s}}]}]}]
  - expect: {bound: {worker+launcher: 0, other: 2}, event: {train: has outlived the 20s}, within: 8s, hold: 1s}
