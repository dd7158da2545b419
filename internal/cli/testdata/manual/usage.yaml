about: Two teams have worked for an hour.
steps:
  - nodes: {name: node, count: 4, cpu: 64, memory: 256Gi, gpu: 8}
  - pods: {name: etl, namespace: prod, queue: root.prod, count: 4, cpu: 25, memory: 100Gi, user: bo}
  - pods: {name: train, namespace: research, queue: root.research, count: 2, cpu: 16, memory: 64Gi, gpu: 8, user: ann}
  - sleep: 1h
  - finishSet: etl
  - finishSet: train
  - expect: {bound: {etl+train: 0}, hold: 1m}
