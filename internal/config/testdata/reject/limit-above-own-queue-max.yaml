# reject: a limit's memory is above the queue's own max (48Gi is more than 48G); at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            resources:
              max: {memory: 48G}
            limits:
              - groups: [surveyors]
                maxresources: {memory: 48Gi}
