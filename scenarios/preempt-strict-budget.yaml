about: >
  With strict budgets nobody is evicted while the budget covers only one of two victims. Both go
  once it is deleted.
queues: |
  partitions:
    - name: default
      preemption: {strictbudgets: true}
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 2}}}
steps:
  - nodes: {name: node, cpu: 3}
  - pods: {name: web, count: 3, queue: root.a, cpu: 1}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web, namespace: default}
      spec: {minAvailable: 2, selector: {matchLabels: {set: web}}}
      status: {observedGeneration: 1, disruptionsAllowed: 1, currentHealthy: 3, desiredHealthy: 2, expectedPods: 3}
  - expect: {bound: {web: 3}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 2}
  - expect: {bound: {b: 0}, evicted: {web: 0}, hold: 8s}
  - delete: {kind: PodDisruptionBudget, name: web}
  - expect: {bound: {b: 1}, evicted: {web: 2}, within: 40s, hold: 1s}
