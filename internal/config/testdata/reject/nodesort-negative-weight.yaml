# reject: a resource weight is negative; at: nodesortpolicy
partitions:
  - name: default
    nodesortpolicy:
      type: fair
      resourceweights: {vcore: 3, memory: -0.25}
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
