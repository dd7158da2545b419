# reject: a limit has no maxresources and maxapplications is zero; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - users: [imani]
                maxapplications: 0
