about: >
  A pod that overruns its max runtime on lent room is evicted once the gang needs the room, and no
  sooner.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, count: 2, cpu: 2}
  - pods: {name: running, queue: root.a, cpu: 2, annotations: {allot.dev/max-runtime: 1h}}
  - expect: {bound: {running: 1}, hold: 1s}
  - pods: {name: gang, count: 2, queue: root.a, cpu: 2, annotations: {allot.dev/gang-size: "2"}}
  - expect: {message: {gang: promised a start}, hold: 1s}
  - pods: {name: endless, queue: root.a, cpu: 1}
  - pods: {name: late, queue: root.a, cpu: 1, annotations: {allot.dev/max-runtime: "3"}}
  - expect: {bound: {late: 1}, reason: {endless: {RoomReserved: 1}}, hold: 6s}
  - finishSet: running
  - expect: {evicted: {late: 1}, bound: {gang: 2, endless: 0}, event: {late-0: max runtime}, hold: 1s}
