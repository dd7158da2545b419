# reject: a limit leaves maxapplications unset although an ancestor sets it for the same user; at: root.intake.bulk
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [imani]
            maxapplications: 9
        queues:
          - name: intake
            queues:
              - name: bulk
                limits:
                  - users: [imani]
                    maxresources: {vcore: 7}
