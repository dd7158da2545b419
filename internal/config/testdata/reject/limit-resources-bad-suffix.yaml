# reject: GB is not a valid suffix in maxresources; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - users: [imani]
                maxresources: {memory: 18GB}
