about: >
  With no configuration, each namespace gets a queue, and two of them share a new node evenly.
queues: ""
steps:
  - pods: {name: first, namespace: one, count: 6, cpu: 1}
  - pods: {name: second, namespace: two, count: 6, cpu: 1}
  - expect: {unschedulable: {first+second: 12}, message: {first: The cluster has no nodes}, hold: 1s}
  - nodes: {name: node, cpu: 6}
  - expect: {bound: {first: 3, second: 3}}
