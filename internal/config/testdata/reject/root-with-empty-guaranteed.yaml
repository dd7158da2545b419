# reject: root has a guaranteed map, even though it is empty; at: root
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        resources:
          guaranteed: {}
        queues:
          - name: intake
