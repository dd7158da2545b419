# reject: a user rule has a leaf queue as its fixed parent; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: user
        create: true
        parent:
          name: fixed
          value: intake
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
