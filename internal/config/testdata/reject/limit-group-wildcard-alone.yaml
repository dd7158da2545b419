# reject: the group wildcard has no named group before it; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - users: [imani]
                maxapplications: 2
              - groups: ['*']
                maxapplications: 6
