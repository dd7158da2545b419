# reject: max GPUs is above that of root.north, and the max between covers only vcore; at: root.north.rail.freight.sidings
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            resources:
              max: {nvidia.com/gpu: 6}
            queues:
              - name: rail
                resources:
                  max: {vcore: 72}
                queues:
                  - name: freight
                    queues:
                      - name: sidings
                        resources:
                          max: {vcore: 72, nvidia.com/gpu: 7}
