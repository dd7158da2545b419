about: The example of the page, at 9:20.
queues: "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: batch}]}]}]"
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: etl, queue: root.batch, cpu: 4, annotations: {allot.dev/max-runtime: 2h}}
  - pods: {name: report, queue: root.batch, cpu: 2, annotations: {allot.dev/max-runtime: 1h}}
  - sleep: 10m
  - pods: {name: train, queue: root.batch, cpu: 8}
  - sleep: 10m
  - pods: {name: notebook, queue: root.batch, cpu: 2}
  - expect: {reason: {notebook: {RoomReserved: 1}}}
