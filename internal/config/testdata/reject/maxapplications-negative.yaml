# reject: maxapplications is negative; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            maxapplications: -3
