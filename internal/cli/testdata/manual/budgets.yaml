about: Ann has spent her week's hours, and submits more.
steps:
  - nodes: {name: node, count: 15, cpu: 8, gpu: 8}
  - pods: {name: sweep, queue: root.research, count: 15, gpu: 8, user: ann}
  - sleep: 1h
  - finishSet: sweep
  - pods: {name: train, queue: root.research, gpu: 8, user: ann}
  - expect: {reason: {train: {OverBudget: 1}}, hold: 1m}
