about: One of four nodes is taken, for at most two hours.
controllers: true
queues: "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: research}]}]}]"
steps:
  - nodes: {name: gpu, count: 4, cpu: 16, gpu: 8}
  - pods: {name: tune, queue: root.research, gpu: 8, user: bo, annotations: {allot.dev/max-runtime: 2h}}
  - expect: {bound: {tune: 1}}
