about: A queue with no guarantee fills the node, and another waits.
queues: "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: lab}, {name: prod}]}]}]"
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: sweep, namespace: lab, queue: root.lab, count: 7, cpu: 1}
  - sleep: 1m
  - pods: {name: sweep, namespace: lab, queue: root.lab, cpu: 1}
  - sleep: 1m
  - pods: {name: train, namespace: prod, queue: root.prod, cpu: 1}
  - expect: {bound: {sweep: 8, train: 0}, hold: 1m}
