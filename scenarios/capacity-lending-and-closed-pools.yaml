about: >
  A lending pool takes what the guaranteed pool cannot. An exclusive one takes only kube-system's DaemonSet pods
  from a queue that does not name it, and asks for no new node.
queues: |
  partitions:
    - name: default
      nodepools: [{name: spare, selector: {set: spare}, exclusive: false}, {name: closed, selector: {set: closed}}]
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {guaranteed: 100%}}
steps:
  - nodes: {name: spare, cpu: 16}
  - nodes: {name: closed, cpu: 16}
  - nodes: {name: own, cpu: 2}
  - sleep: 2s
  - pods: {name: job, count: 5, queue: root.a, cpu: 1}
  - pods: {name: picky, queue: root.a, cpu: 1, spec: {nodeSelector: {set: closed}}}
  - pods:
      name: daemon
      namespace: kube-system
      queue: root.a
      cpu: 1
      owner: {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent, controller: true}
      spec:
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
          [{matchFields: [{key: metadata.name, operator: In, values: [closed-0]}]}]}}}
  - expect: {placed: {job: {own: 2, spare: 3}, daemon: {closed: 1}}, reason: {picky: {PoolClosed: 1}}}
