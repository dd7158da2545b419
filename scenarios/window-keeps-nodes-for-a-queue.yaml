about: >
  Two weekly windows, which together fill the week, set a node aside for a class. The other queue's pod is evicted from it
  and waits, also after a restart, while the class runs there. It starts again once the windows are gone.
queues: &plain |
  partitions:
    - name: default
      queues:
        - {name: root, submitacl: "*", queues: [{name: class}, {name: other}]}
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: other, queue: root.other, cpu: 1, recreate: true}
  - expect: {bound: {other: 1}}
  - queues: |
      partitions:
        - name: default
          windows:
            - {name: early, selector: {set: node}, queue: root.class, start: Monday 00:00, duration: 100h, evict: true}
            - {name: late, selector: {set: node}, queue: root.class, start: Thursday 12:00, duration: 100h, evict: true}
          queues:
            - {name: root, submitacl: "*", queues: [{name: class}, {name: other}]}
  - pods: {name: class, queue: root.class, cpu: 1}
  - expect: {bound: {class: 1, other: 0}, evicted: {other: 1}, reason: {other: {SetAside: 1}}}
  - scheduler: kill
  - scheduler: start
  - expect: {bound: {class: 1, other: 0}, evicted: {class: 0}}
  - queues: *plain
  - expect: {bound: {class: 1, other: 1}}
