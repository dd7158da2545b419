# reject: a fixed rule with a full path also has a fixed parent rule; at: placementrules
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.intake.bulk
        parent:
          name: fixed
          value: intake
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            parent: true
            queues:
              - name: bulk
