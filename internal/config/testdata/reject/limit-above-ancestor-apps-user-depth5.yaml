# reject: maxapplications of user pilar is above the same user's on root.north, and the queues between do not limit them; at: root.north.rail.freight.sidings
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            limits:
              - users: [pilar]
                maxapplications: 43
            queues:
              - name: rail
                queues:
                  - name: freight
                    limits:
                      - users: [oskar]
                        maxapplications: 3
                    queues:
                      - name: sidings
                        limits:
                          - users: [pilar]
                            maxapplications: 44
