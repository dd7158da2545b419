# reject: maxresources of a limit has no value above zero; at: root.intake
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
                maxresources: {vcore: 0, memory: 0}
