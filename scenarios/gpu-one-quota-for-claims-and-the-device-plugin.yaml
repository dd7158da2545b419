about: >
  GPUs from claims and from the device plugin fill one max, also after a restart. Each pod goes to its own kind of node.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a, resources: {max: {nvidia.com/gpu: 50%}}}
steps:
  - nodes: {name: plugin, cpu: 16, gpu: 4}
  - nodes: {name: driver, cpu: 16, gpus: {count: 4}}
  - pods: {name: claimed, count: 3, queue: root.a, cpu: 1, claim: {count: 1}}
  - expect: {placed: {claimed: {driver: 3}}}
  - scheduler: kill
  - pods: {name: plain, count: 3, queue: root.a, cpu: 1, gpu: 1, spec: {nodeSelector: {set: plugin}}}
  - scheduler: start
  - expect: {placed: {plain: {plugin: 1}}, reason: {plain: {QueueMax: 2}}, message: {plain: is at 4 of its max of 4}}
  - finishSet: claimed
  - expect: {placed: {plain: {plugin: 3}}}
