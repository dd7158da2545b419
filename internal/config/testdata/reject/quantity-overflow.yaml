# reject: a quantity does not fit in 64 bits; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            resources:
              max: {memory: 8Ei}
