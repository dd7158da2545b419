# reject: the children's guarantees add up to more than the parent's max; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            resources:
              max: {vcore: 22}
            queues:
              - name: bulk
                resources:
                  guaranteed: {vcore: 12}
              - name: express
                resources:
                  guaranteed: {vcore: 11}
