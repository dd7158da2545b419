# reject: vcore of user pilar is above the same user's on root, and the entry between limits only memory; at: root.valley.orchard.presses
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [pilar]
            maxresources: {vcore: 14}
        queues:
          - name: valley
            limits:
              - users: [pilar]
                maxresources: {memory: 56Gi}
            queues:
              - name: orchard
                queues:
                  - name: presses
                    limits:
                      - users: [pilar]
                        maxresources: {vcore: 15}
