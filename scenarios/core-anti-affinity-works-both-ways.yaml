about: >
  A pod with no constraint of its own stays away from a pod whose anti-affinity selects it, even if it
  was waiting first.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - pods: {name: noisy, queue: root.a, cpu: 1}
  - expect: {unschedulable: {noisy: 1}, hold: 1s}
  - pods:
      {name: quiet, queue: root.a, cpu: 1, priority: 5, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {set: noisy}}}]}}}}
  - expect: {unschedulable: {quiet: 1}, hold: 1s}
  - nodes: {name: node, cpu: 8}
  - expect: {bound: {quiet: 1, noisy: 0}, message: {noisy: anti-affinity}}
  - finishSet: quiet
  - expect: {bound: {noisy: 1}}
