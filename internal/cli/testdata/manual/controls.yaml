about: One application fills the cluster, and another waits.
queues: "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: batch}]}]}]"
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: sweep, namespace: research, queue: root.batch, count: 8, cpu: 1, recreate: true}
  - sleep: 1m
  - pods: {name: report, namespace: finance, queue: root.batch, cpu: 4}
  - expect: {bound: {sweep: 8, report: 0}}
