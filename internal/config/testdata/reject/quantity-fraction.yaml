# reject: a quantity has a fraction; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            resources:
              max: {memory: 2.5Gi}
