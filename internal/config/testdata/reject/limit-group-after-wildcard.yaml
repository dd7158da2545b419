# reject: a named group follows the group wildcard; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - groups: [surveyors, '*']
                maxapplications: 2
              - groups: [drafters]
                maxapplications: 6
