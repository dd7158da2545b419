# reject: the partition and root both have limits and they differ; at: root
partitions:
  - name: default
    limits:
      - users: [imani]
        maxapplications: 9
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [imani]
            maxapplications: 8
        queues:
          - name: intake
