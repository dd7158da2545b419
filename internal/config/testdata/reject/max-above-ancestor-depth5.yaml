# reject: max memory is above that of root.north, and the queues between have no max; at: root.north.rail.freight.sidings
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            resources:
              max: {memory: 3Ti}
            queues:
              - name: rail
                queues:
                  - name: freight
                    queues:
                      - name: sidings
                        resources:
                          max: {memory: 3073Gi}
