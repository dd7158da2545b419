# reject: the filter type is neither allow nor deny; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: provided
        filter:
          type: block
          users: [imani]
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
