# reject: maxresources of the user wildcard is above the user wildcard's on root.north, and the queues between do not limit them; at: root.north.rail.freight.sidings
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            limits:
              - users: ['*']
                maxresources: {vcore: 43, memory: 129Gi}
            queues:
              - name: rail
                queues:
                  - name: freight
                    limits:
                      - users: [oskar]
                        maxresources: {vcore: 43, memory: 9Gi}
                    queues:
                      - name: sidings
                        limits:
                          - users: ['*']
                            maxresources: {vcore: 43, memory: 132Gi}
