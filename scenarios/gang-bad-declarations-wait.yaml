about: >
  Pods whose declaration cannot be read wait, and are told the field. Mending it starts them. Where
  members differ, the newest declaration counts.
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
  - pods: {name: word, count: 2, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: two}}
  - pods:
      {name: amount, count: 2, queue: root.a, cpu: 1, annotations: {
        yunikorn.apache.org/task-group-name: w,
        yunikorn.apache.org/task-groups: '[{"name": "w", "minMember": 2, "minResource": {"cpu": "lots"}}]'}}
  - pods: {name: one, app: split, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "2"}}
  - pods: {name: other, app: split, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3"}}
  - pods: {name: bare, count: 2, queue: root.a, cpu: 1, labels: {applicationId: ""}, annotations: {allot.dev/gang-size: "2"}}
  - pods: {name: plain, queue: root.a, cpu: 1}
  - expect:
      bound: {plain: 1}
      reason: {word+amount+bare: {InvalidGang: 6}, one+other: {GangIncomplete: 2}}
      event: {word-0: allot.dev/gang-size, amount-0: minResource, bare-0: app-id}
      hold: 1s
  - patch: {set: word, body: {metadata: {annotations: {allot.dev/gang-size: " 2"}}}}
  - patch: {set: other, body: {metadata: {annotations: {allot.dev/gang-size: "2"}}}}
  - expect: {bound: {word: 2, one+other: 2, amount+bare: 0}, hold: 1s}
