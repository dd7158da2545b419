about: >
  The cluster refuses to evict one of two victims. The other is not evicted in vain, and the plan
  moves to another node.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          properties: {preemption.delay: 1s}
          queues:
            - {name: a}
            - {name: b, resources: {guaranteed: {vcore: 2}}}
steps:
  - apply:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: refuse-eviction}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]}
        validations: [{expression: "object.metadata.name != 'young-0'"}]
  - apply:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: refuse-eviction}
      spec: {policyName: refuse-eviction, validationActions: [Deny]}
  - sleep: 3s
  - nodes: {name: first, cpu: 2}
  - pods: {name: old, count: 2, queue: root.a, cpu: 1, priority: 1}
  - expect: {bound: {old: 2}, hold: 1s}
  - nodes: {name: second, cpu: 2}
  - pods: {name: young, count: 2, queue: root.a, cpu: 1}
  - expect: {bound: {young: 2}, hold: 1s}
  - pods: {name: b, queue: root.b, cpu: 2, priority: 1}
  - expect: {placed: {b: {first: 1}}, evicted: {old: 2, young: 0}, within: 40s}
