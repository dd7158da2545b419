about: >
  The pods of a PodGroup follow it when it changes, annotations included.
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
  - nodes: {name: east, count: 2, cpu: 1, labels: {zone: east}}
  - nodes: {name: west, cpu: 1, labels: {zone: west}}
  - apply:
      apiVersion: scheduling.x-k8s.io/v1alpha1
      kind: PodGroup
      metadata: {name: train, namespace: default, annotations: {allot.dev/require-topology: zone}}
      spec: {minMember: 3}
  - pods: {name: gang, count: 3, queue: root.a, cpu: 1, labels: {scheduling.x-k8s.io/pod-group: train}}
  - expect: {unschedulable: {gang: 3}, hold: 1s}
  - patch: {apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, name: train, body: {metadata: {annotations: null}}}
  - expect: {bound: {gang: 3}, hold: 1s}
