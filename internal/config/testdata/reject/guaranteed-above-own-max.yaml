# reject: guaranteed vcore is above the queue's own max; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            resources:
              guaranteed: {vcore: 6001m}
              max: {vcore: 6}
