# reject: maxapplications of group riggers is above the same group's on root.north, and the queues between do not limit them; at: root.north.rail.freight.sidings
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            limits:
              - groups: [riggers]
                maxapplications: 43
            queues:
              - name: rail
                queues:
                  - name: freight
                    limits:
                      - groups: [drafters]
                        maxapplications: 3
                    queues:
                      - name: sidings
                        limits:
                          - groups: [riggers]
                            maxapplications: 44
