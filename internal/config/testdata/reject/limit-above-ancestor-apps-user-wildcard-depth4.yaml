# reject: maxapplications of the user wildcard is above the user wildcard's on root, and the queues between do not limit them; at: root.valley.orchard.presses
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: ['*']
            maxapplications: 26
        queues:
          - name: valley
            queues:
              - name: orchard
                queues:
                  - name: presses
                    limits:
                      - users: ['*']
                        maxapplications: 27
