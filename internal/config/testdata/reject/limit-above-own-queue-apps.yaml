# reject: a limit's maxapplications is above the queue's own; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            maxapplications: 12
            limits:
              - users: [imani]
                maxapplications: 13
