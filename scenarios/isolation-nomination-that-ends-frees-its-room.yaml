about: >
  Room that is kept for another scheduler's nominated pod goes to work of a higher priority, and to any once
  the nomination is withdrawn or the pod is deleted.
queues: ""
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: foreign, count: 2, cpu: 2, spec: {schedulerName: default-scheduler}}
  - patch: {set: foreign, subresource: status, body: {status: {nominatedNodeName: node-0}}}
  - pods: {name: batch, count: 3, cpu: 1}
  - pods: {name: urgent, cpu: 1, priority: 10}
  - expect: {bound: {batch: 0, urgent: 1}, hold: 2s}
  - patch: {kind: Pod, name: foreign-0, subresource: status, body: {status: {nominatedNodeName: ""}}}
  - expect: {bound: {batch: 1}, hold: 1s}
  - delete: {kind: Pod, name: foreign-1}
  - expect: {bound: {batch: 3}, hold: 1s}
