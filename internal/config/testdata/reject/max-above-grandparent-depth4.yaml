# reject: max vcore is above that of root.valley, and the queue between has no max; at: root.valley.orchard.presses
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: valley
            resources:
              max: {vcore: 36}
            queues:
              - name: orchard
                queues:
                  - name: presses
                    resources:
                      max: {vcore: 37}
