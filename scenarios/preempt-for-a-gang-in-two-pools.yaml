about: A gang with a driver in one pool and a worker in another gets its guarantees in both.
queues: |
  partitions:
    - name: default
      nodepools: [{name: gpu, selector: {set: gpu}, exclusive: true}]
      queues:
        - {name: root, submitacl: "*", properties: {preemption.delay: 1s}, queues: [{name: a, pools: {gpu: {max: 100%}}}, {name: b, resources: {guaranteed: 100%}, pools: {gpu: {guaranteed: 100%}}}]}
steps:
  - nodes: {name: plain, cpu: 4}
  - nodes: {name: gpu, cpu: 4, gpu: 4}
  - pods: {name: etl, queue: root.a, cpu: 4, spec: {nodeSelector: {set: plain}}}
  - pods: {name: train, queue: root.a, cpu: 4, gpu: 4}
  - expect: {bound: {etl: 1, train: 1}, hold: 1s}
  - pods: {name: head, app: g, queue: root.b, cpu: 1, annotations: {allot.dev/gang-size: "2"}, spec: {nodeSelector: {set: plain}}}
  - pods: {name: worker, app: g, queue: root.b, cpu: 4, gpu: 4, annotations: {allot.dev/gang-size: "2"}}
  - expect: {bound: {head: 1, worker: 1}, within: 300s}
