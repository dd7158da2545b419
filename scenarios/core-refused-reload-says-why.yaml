about: >
  A configuration that does not load leaves the last good one in force, and an event on the ConfigMap
  names the line.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {max: {vcore: 1}}}
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: job, count: 3, queue: root.a, cpu: 1}
  - expect: {bound: {job: 1}, message: {job: Needs 1 vcore. Queue root.a is at 1 of its max of 1.}, hold: 1s}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: a, resources: {max: {vcore: 2.5}}}
  - expect: {bound: {job: 1}, event: {yunikorn-configs: "line 7: root.a"}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: allot, namespace: yunikorn}, data: {queues.yaml: "partitions: [{queues: [{name: a}]}]"}}
  - expect: {bound: {job: 3}}
