# reject: the guarantee of root.valley.orchard.presses is above this queue's, and the queue between has none; at: root.valley
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: valley
            resources:
              guaranteed: {vcore: 18}
            queues:
              - name: orchard
                queues:
                  - name: presses
                    resources:
                      guaranteed: {vcore: 19}
