# reject: the only group entry of a filter is not a valid name and has no expression character; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: provided
        filter:
          groups: [night shift]
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
