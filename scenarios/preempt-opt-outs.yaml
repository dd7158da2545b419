about: >
  A pod that never preempts evicts nobody. Pods that have opted out go last, although they are the
  youngest, whether they say so themselves or their PriorityClass comes to.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 2}}}
steps:
  - nodes: {name: node, cpu: 3}
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: kept}, value: 0}
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: meek}, value: 0, preemptionPolicy: Never}
  - pods: {name: old, queue: root.a, cpu: 1}
  - expect: {bound: {old: 1}, hold: 2s}
  - pods: {name: own, queue: root.a, cpu: 1, annotations: {yunikorn.apache.org/allow-preemption: "false"}}
  - pods: {name: classed, queue: root.a, cpu: 1, spec: {priorityClassName: kept}}
  - expect: {bound: {own+classed: 2}, hold: 1s}
  - patch: {kind: PriorityClass, name: kept, body: {metadata: {annotations: {yunikorn.apache.org/allow-preemption: "false"}}}}
  - pods: {name: meek, queue: root.b, cpu: 1, spec: {priorityClassName: meek}}
  - expect: {bound: {meek: 0}, evicted: {old+own+classed: 0}, hold: 6s}
  - delete: {set: meek}
  - pods: {name: b, queue: root.b, cpu: 1}
  - expect: {bound: {b: 1}, evicted: {old: 1, own+classed: 0}, within: 40s, hold: 1s}
