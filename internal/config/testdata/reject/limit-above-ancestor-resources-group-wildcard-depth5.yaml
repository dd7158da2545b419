# reject: maxresources of the group wildcard is above the group wildcard's on root.north, and the queues between do not limit them; at: root.north.rail.freight.sidings
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            limits:
              - groups: [drafters]
                maxresources: {vcore: 43, memory: 9Gi}
              - groups: ['*']
                maxresources: {vcore: 43, memory: 129Gi}
            queues:
              - name: rail
                queues:
                  - name: freight
                    limits:
                      - groups: [drafters]
                        maxresources: {vcore: 43, memory: 9Gi}
                    queues:
                      - name: sidings
                        limits:
                          - groups: [drafters]
                            maxresources: {vcore: 43, memory: 9Gi}
                          - groups: ['*']
                            maxresources: {vcore: 43, memory: 132Gi}
