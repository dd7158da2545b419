about: >
  A gated pod is left alone until its gate goes. A cordoned node takes only the pods that tolerate it.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 8}
  - patch: {kind: Node, name: node-0, body: {spec: {unschedulable: true}}}
  - sleep: 1s
  - pods: {name: gated, queue: root.a, cpu: 1, spec: {schedulingGates: [{name: example.com/wait}]}}
  - pods: {name: plain, queue: root.a, cpu: 1}
  - pods: {name: brave, queue: root.a, cpu: 1, spec: {tolerations: [{operator: Exists}]}}
  - expect: {bound: {gated+plain: 0, brave: 1}, unschedulable: {gated: 0, plain: 1}, message: {plain: 1 were unschedulable}}
  - patch: {kind: Node, name: node-0, body: {spec: {unschedulable: false}}}
  - expect: {bound: {gated: 0, plain: 1}}
  - patch: {set: gated, body: {spec: {schedulingGates: null}}}
  - expect: {bound: {gated: 1}}
