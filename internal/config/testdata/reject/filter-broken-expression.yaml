# reject: the only user entry of a filter is neither a name nor a valid expression; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: provided
        filter:
          users: [^(svc-]
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
