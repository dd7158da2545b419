about: >
  The definition of PodGroups is removed and installed again while the scheduler runs.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: podgroups.scheduling.x-k8s.io, annotations: {api-approved.kubernetes.io: unapproved}}
      spec:
        group: scheduling.x-k8s.io
        scope: Namespaced
        names: {kind: PodGroup, plural: podgroups}
        versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  - nodes: {name: node, cpu: 2}
  - apply: {apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: train, namespace: default}, spec: {minMember: 3}}
  - pods: {name: gang, count: 2, queue: root.a, cpu: 1, labels: {scheduling.x-k8s.io/pod-group: train}}
  - expect: {reason: {gang: {GangIncomplete: 2}}, hold: 1s}
  - delete: {kind: CustomResourceDefinition, name: podgroups.scheduling.x-k8s.io}
  - expect: {message: {gang: does not exist}, hold: 10s}
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: podgroups.scheduling.x-k8s.io, annotations: {api-approved.kubernetes.io: unapproved}}
      spec:
        group: scheduling.x-k8s.io
        scope: Namespaced
        names: {kind: PodGroup, plural: podgroups}
        versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  - apply: {apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: train, namespace: default}, spec: {minMember: 2}}
  - expect: {bound: {gang: 2}, hold: 1s}
