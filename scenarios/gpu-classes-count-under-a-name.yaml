about: >
  A class counts as the setting says, or else under its own name. A GPU counts as one whatever class it is claimed by.
controllers: true
needs: [resource.k8s.io/v1]
queues: |
  partitions:
    - name: default
      deviceclasses: {card.example.com: example.com/card}
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: mapped, resources: {max: {example.com/card: 1}}}
            - {name: own, resources: {max: {other.example.com: 2}}}
            - {name: gpus, resources: {max: {nvidia.com/gpu: 1}}}
steps:
  - nodes: {name: node, cpu: 16, gpus: {count: 8}}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: card.example.com}, spec: {}}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: other.example.com}, spec: {}}
  - pods: {name: mapped, count: 3, queue: root.mapped, cpu: 1, claim: {requests: [{name: one, exactly: {deviceClassName: card.example.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: own, count: 3, queue: root.own, cpu: 1, claim: {requests: [{name: one, exactly: {deviceClassName: other.example.com, allocationMode: ExactCount, count: 1}}]}}
  - pods: {name: gpus, count: 3, queue: root.gpus, cpu: 1, claim: {requests: [{name: one, exactly: {deviceClassName: other.example.com, allocationMode: ExactCount, count: 1}}]}}
  - expect: {bound: {mapped: 1, own: 2, gpus: 1}}
