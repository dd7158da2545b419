about: >
  With a minimum user percentage, two active users split a leaf although it is first come, first
  served. The user limit factor caps a lone one.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {guaranteed: {vcore: 8}}, properties: {user.min.percent: "25", user.limit.factor: "1"}}
steps:
  - pods: {name: ann, count: 12, queue: root.a, user: ann, cpu: 1}
  - pods: {name: bob, count: 12, queue: root.a, user: bob, cpu: 1}
  - expect: {unschedulable: {ann+bob: 24}, hold: 1s}
  - nodes: {name: node, cpu: 8}
  - expect: {bound: {ann: 4, bob: 4}}
  - delete: {set: bob}
  - nodes: {name: more, cpu: 8}
  - expect: {bound: {ann: 8}, reason: {ann: {UserShare: 4}}}
