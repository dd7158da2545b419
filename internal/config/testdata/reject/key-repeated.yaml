# reject: the key maxapplications is given twice; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            maxapplications: 14
            maxapplications: 16
