about: >
  Kubernetes' own PodGroup makes a gang, in one domain if it says so. One with the basic policy
  makes none.
needs: [scheduling.k8s.io/v1beta1/podgroups]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: east, count: 2, cpu: 1, labels: {zone: east}}
  - nodes: {name: west, cpu: 2, labels: {zone: west}}
  - pods: {name: gang, count: 3, queue: root.a, cpu: 1, labels: {applicationId: ""}, spec: {schedulingGroup: {podGroupName: gang}}}
  - expect: {reason: {gang: {InvalidGang: 3}}, hold: 1s}
  - apply:
      apiVersion: scheduling.k8s.io/v1beta1
      kind: PodGroup
      metadata: {name: gang, namespace: default}
      spec: {schedulingPolicy: {gang: {minCount: 3}}, schedulingConstraints: {topology: [{key: zone}]}}
  - expect: {unschedulable: {gang: 3}, hold: 1s}
  - nodes: {name: more, cpu: 1, labels: {zone: west}}
  - expect: {placed: {gang: {west: 2, more: 1}}, hold: 1s}
  - apply: {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: loose, namespace: default}, spec: {schedulingPolicy: {basic: {}}}}
  - pods: {name: loose, count: 3, queue: root.a, cpu: 1, spec: {schedulingGroup: {podGroupName: loose}}}
  - expect: {bound: {loose: 2}, hold: 1s}
