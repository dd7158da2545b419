# reject: a user name in a limit starts with a digit; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - users: [7imani]
                maxapplications: 6
