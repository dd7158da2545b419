about: The cluster has room for half of the page's Job.
controllers: true
queues: "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: research}]}]}]"
steps:
  - nodes: {name: node, count: 2, cpu: 16}
  - pods: {name: sweep, queue: root.research, cpu: 16}
  - expect: {bound: {sweep: 1}}
