# reject: maxresources of user pilar is above the same user's on root, and the queues between do not limit them; at: root.valley.orchard.presses
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [pilar]
            maxresources: {vcore: 26, memory: 78Gi}
        queues:
          - name: valley
            queues:
              - name: orchard
                queues:
                  - name: presses
                    limits:
                      - users: [pilar]
                        maxresources: {vcore: 27, memory: 78Gi}
