# reject: maxapplications is above that of every ancestor; at: root.valley.orchard.presses
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        maxapplications: 33
        queues:
          - name: valley
            maxapplications: 33
            queues:
              - name: orchard
                maxapplications: 33
                queues:
                  - name: presses
                    maxapplications: 34
