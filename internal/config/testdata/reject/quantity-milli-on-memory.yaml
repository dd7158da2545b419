# reject: the suffix m is only valid for vcore; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            resources:
              guaranteed: {memory: 768m}
