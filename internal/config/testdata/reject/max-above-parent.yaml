# reject: max memory is above the parent's; at: root.intake.bulk
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            resources:
              max: {vcore: 22, memory: 88Gi}
            queues:
              - name: bulk
                resources:
                  max: {vcore: 11, memory: 89Gi}
