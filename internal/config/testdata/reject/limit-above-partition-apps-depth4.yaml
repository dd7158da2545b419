# reject: maxapplications of user pilar is above the same user's in the partition limits; at: root.valley.orchard.presses
partitions:
  - name: default
    limits:
      - users: [pilar]
        maxapplications: 19
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: valley
            queues:
              - name: orchard
                queues:
                  - name: presses
                    limits:
                      - users: [pilar]
                        maxapplications: 20
