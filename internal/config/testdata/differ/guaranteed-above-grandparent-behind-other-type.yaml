# differ: yunikorn: accept; wanted: reject; why: presses is guaranteed more vcore than root.valley, which YuniKorn refuses unless the queue between guarantees some other type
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
                resources:
                  guaranteed: {memory: 54Gi}
                queues:
                  - name: presses
                    resources:
                      guaranteed: {vcore: 19}
