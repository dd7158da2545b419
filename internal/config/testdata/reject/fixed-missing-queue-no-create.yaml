# reject: a fixed rule names a missing queue and may not create it; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.overflow
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
