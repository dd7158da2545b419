# reject: guarantees in two branches add up to more than this queue's, and the queues between have none; at: root.north
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            resources:
              guaranteed: {memory: 96Gi}
            queues:
              - name: rail
                queues:
                  - name: freight
                    queues:
                      - name: sidings
                        resources:
                          guaranteed: {memory: 55Gi}
              - name: road
                queues:
                  - name: depots
                    resources:
                      guaranteed: {memory: 42Gi}
