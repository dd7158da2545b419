about: >
  A limit that a reload adds counts the pods that already run.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 16}
  - pods: {name: old, count: 3, queue: root.a, user: "system:serviceaccount:ci:runner", cpu: 1}
  - expect: {bound: {old: 3}, hold: 1s}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              limits: [{limit: ci, users: ["system:serviceaccount:ci:runner"], maxresources: {vcore: 4}}]
              queues:
                - name: a
  - sleep: 2s
  - pods: {name: new, count: 3, queue: root.a, user: "system:serviceaccount:ci:runner", cpu: 1}
  - expect: {bound: {new: 1}, reason: {new: {UserLimit: 2}}, message: {new: is at 4 of a limit of 4}}
