# reject: the name of a parent rule contains a dash; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: user
        create: true
        parent:
          name: by-team
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
