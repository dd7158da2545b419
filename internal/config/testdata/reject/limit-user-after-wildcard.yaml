# reject: a named user follows the user wildcard; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - users: ['*']
                maxapplications: 2
              - users: [imani]
                maxapplications: 6
