# reject: a queue name contains a dot; at: root
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake.eu
