# reject: the guarantee of the child sidings is above the max inherited from root.north; at: root.north.rail.freight
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            resources:
              max: {vcore: 27}
            queues:
              - name: rail
                queues:
                  - name: freight
                    queues:
                      - name: sidings
                        resources:
                          guaranteed: {vcore: 28}
