# reject: the same user is in two limits of one queue; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - users: [imani]
                maxapplications: 6
              - users: [oskar, imani]
                maxresources: {vcore: 7}
