about: >
  A DaemonSet pod of kube-system gets onto its full node at the cost of one victim, with no guarantee and with
  preemption off.
queues: |
  partitions:
    - name: default
      preemption: {enabled: false}
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
            - name: b
steps:
  - nodes: {name: full, cpu: 4}
  - pods: {name: large, queue: root.a, cpu: 2}
  - pods: {name: small, count: 2, queue: root.a, cpu: 1}
  - expect: {bound: {large+small: 3}, hold: 1s}
  - nodes: {name: empty, cpu: 4}
  - pods:
      name: daemon
      namespace: kube-system
      queue: root.b
      cpu: 2
      owner: {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: 11111111-1111-1111-1111-111111111111, controller: true}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [full-0]}]}]}
  - expect: {placed: {daemon: {full: 1}}, evicted: {large: 1, small: 0}}
