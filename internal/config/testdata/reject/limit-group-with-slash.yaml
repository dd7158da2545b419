# reject: a group name in a limit contains a slash; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - groups: [eng/surveyors]
                maxapplications: 6
