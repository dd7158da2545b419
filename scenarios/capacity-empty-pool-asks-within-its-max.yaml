about: >
  Pods that select a pool with no nodes yet ask for as many as their queue could use there.
queues: |
  partitions:
    - nodepools: [{name: gpu, selector: {set: gpu}}]
      queues: [{name: root, submitacl: "*", queues: [{name: a, pools: {gpu: {max: {nvidia.com/gpu: 2}}}}, {name: b}]}]
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: a, count: 10, queue: root.a, cpu: 1, gpu: 1, spec: {nodeSelector: {set: gpu}}}
  - pods: {name: b, count: 3, queue: root.b, cpu: 1, gpu: 1, spec: {nodeSelector: {set: gpu}}}
  - expect: {unschedulable: {a: 2, b: 0}}
