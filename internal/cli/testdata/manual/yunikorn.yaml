about: A cluster with queues in YuniKorn's ConfigMap, for the preview of step 2.
queues: "partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: batch}]}]}]"
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: etl, queue: root.batch, cpu: 1}
  - expect: {bound: {etl: 1}}
