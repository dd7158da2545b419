# reject: maxapplications of group riggers is above the same group's on root, and the queues between do not limit them; at: root.valley.orchard.presses
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - groups: [riggers]
            maxapplications: 26
        queues:
          - name: valley
            queues:
              - name: orchard
                queues:
                  - name: presses
                    limits:
                      - groups: [riggers]
                        maxapplications: 27
