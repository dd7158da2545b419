about: >
  A pod with an unknown queue, a bad annotation or an absurd request waits with that reason, and the
  pods behind it run. Mending the pod lets it run too.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 4}
  - pods: {name: lost, queue: root.nowhere, cpu: 1, priority: 9}
  - pods: {name: garbled, queue: root.a, cpu: 1, priority: 9, annotations: {yunikorn.apache.org/user.info: "{ann"}}
  - pods: {name: absurd, queue: root.a, cpu: "9e18", memory: 7Ei, priority: 9}
  - pods: {name: large, queue: root.a, cpu: 64, priority: 9}
  - pods: {name: exotic, queue: root.a, gpu: 1, priority: 9}
  - pods: {name: good, count: 2, queue: root.a, cpu: 1}
  - expect:
      bound: {good: 2, lost+garbled+absurd+large+exotic: 0}
      reason: {lost: {ApplicationRefused: 1}, garbled+absurd: {InvalidPod: 2}, large+exotic: {Unschedulable: 2}}
      message: {lost: queue root.nowhere does not exist, garbled: user.info, large: "0/1 nodes will do: 1 without enough free room"}
      event: {lost-0: queue root.nowhere does not exist}
  - patch: {set: lost, body: {metadata: {labels: {queue: root.a}}}}
  - patch: {set: garbled, body: {metadata: {annotations: {yunikorn.apache.org/user.info: '{"user": "ann"}'}}}}
  - nodes: {name: gpu, cpu: 1, gpu: 1}
  - expect: {bound: {lost: 1, garbled: 1, exotic: 1}}
