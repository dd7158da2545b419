about: >
  A tenant's DaemonSet gets the room that another queue has borrowed, and none of that queue's guarantee, though
  it names a critical class. It enters no exclusive pool.
queues: |
  partitions:
    - name: default
      nodepools: [{name: closed, selector: {set: closed}}]
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, resources: {guaranteed: {vcore: 6}}}
            - {name: b}
steps:
  - nodes: {name: node, count: 2, cpu: 4}
  - nodes: {name: closed, cpu: 4}
  - pods: {name: owner, count: 8, queue: root.a, cpu: 1}
  - expect: {bound: {owner: 8}, hold: 1s}
  - pods:
      name: first
      queue: root.b
      cpu: 2
      owner: {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent, controller: true}
      spec:
        priorityClassName: system-node-critical
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
          [{matchFields: [{key: metadata.name, operator: In, values: [node-0]}]}]}}}
  - expect: {bound: {first: 1, owner: 6}, hold: 1s}
  - pods:
      name: second
      queue: root.b
      cpu: 2
      owner: {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent, controller: true}
      spec:
        priorityClassName: system-node-critical
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
          [{matchFields: [{key: metadata.name, operator: In, values: [node-1]}]}]}}}
  - pods:
      name: third
      queue: root.b
      cpu: 2
      owner: {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent, controller: true}
      spec:
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
          [{matchFields: [{key: metadata.name, operator: In, values: [closed-0]}]}]}}}
  - expect: {bound: {second: 0, third: 0, owner: 6}, evicted: {owner: 2}}
