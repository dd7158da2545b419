about: >
  A preference takes a rack if one holds the gang, else a zone, else whatever there is.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: a1, count: 2, cpu: 1, labels: {rack: a1, zone: a}}
  - nodes: {name: b1, count: 1, cpu: 1, labels: {rack: b1, zone: b}}
  - nodes: {name: b2, count: 1, cpu: 1, labels: {rack: b2, zone: b}}
  - nodes: {name: c1, count: 1, cpu: 1, labels: {rack: c1, zone: c}}
  - nodes: {name: d1, count: 1, cpu: 1, labels: {rack: d1, zone: d}}
  - sleep: 2s
  - pods: {name: first, count: 2, queue: root.a, cpu: 1, annotations: &gang {allot.dev/gang-size: "2", allot.dev/prefer-topology: "rack, zone"}}
  - expect: {placed: {first: {a1: 2}}, hold: 1s}
  - pods: {name: second, count: 2, queue: root.a, cpu: 1, annotations: *gang}
  - expect: {placed: {second: {b1: 1, b2: 1}}, hold: 1s}
  - pods: {name: third, count: 2, queue: root.a, cpu: 1, annotations: *gang}
  - expect: {bound: {third: 2}, hold: 1s}
