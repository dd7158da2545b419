# reject: a fixed rule would create a queue below a leaf; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.intake.overflow
        create: true
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
