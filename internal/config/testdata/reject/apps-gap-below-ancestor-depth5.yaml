# reject: this queue has no maxapplications although its parent has, even though the leaf's value fits; at: root.north.rail
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: north
            maxapplications: 33
            queues:
              - name: rail
                queues:
                  - name: freight
                    queues:
                      - name: sidings
                        maxapplications: 8
