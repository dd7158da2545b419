# reject: a fixed rule places applications in a parent queue; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.intake
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            parent: true
