about: >
  One member's bind is always refused. At the time-out the others are evicted, and their room goes
  to other work.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - apply:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: refuse-bind}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
        validations: [{expression: "object.metadata.name != 'gang-2'"}]
  - apply:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: refuse-bind}
      spec: {policyName: refuse-bind, validationActions: [Deny]}
  - sleep: 3s
  - nodes: {name: node, cpu: 3}
  - pods: {name: gang, count: 3, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "3", allot.dev/gang-timeout: 8s}}
  - expect: {bound: {gang: 2}, hold: 1s}
  - pods: {name: other, count: 3, queue: root.a, cpu: 1}
  - expect: {evicted: {gang: 2}, bound: {other: 3}, event: {gang-0: rest of the gang}, within: 40s, hold: 1s}
