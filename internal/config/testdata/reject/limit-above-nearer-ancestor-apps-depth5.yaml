# reject: maxapplications of user pilar fits root's but is above the tighter one on root.north.rail; at: root.north.rail.freight.sidings
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [pilar]
            maxapplications: 70
        queues:
          - name: north
            queues:
              - name: rail
                limits:
                  - users: [pilar]
                    maxapplications: 21
                queues:
                  - name: freight
                    queues:
                      - name: sidings
                        limits:
                          - users: [pilar]
                            maxapplications: 22
