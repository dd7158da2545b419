about: >
  Running pods whose queue is gone after a restart are still counted, and no pod starts beside them in the
  recovery queue. The waiting one starts once a rule places it. An equal ID in another namespace is another application.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {vcore: 2}}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: old, count: 3, queue: root.a, cpu: 1}
  - expect: {bound: {old: 2}, hold: 1s}
  - scheduler: kill
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: b}
  - pods: {name: rider, app: old, namespace: elsewhere, queue: root.a, cpu: 1}
  - scheduler: start
  - expect: {bound: {old: 2, rider: 0}, reason: {old: {ApplicationRefused: 1}, rider: {ApplicationRefused: 1}}, hold: 1s}
  - pods: {name: new, count: 3, queue: root.b, cpu: 1}
  - expect: {bound: {new: 2}, hold: 1s}
  - delete: {set: new}
  - delete: {set: rider}
  - queues: |
      partitions:
        - name: default
          placementrules: [{name: provided}, {name: fixed, value: root.b}]
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: b}
  - expect: {bound: {old: 3}}
