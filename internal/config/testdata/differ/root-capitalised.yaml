# differ: yunikorn: accept; wanted: reject; why: validation passes but a top queue spelled Root fails to load
partitions:
  - name: default
    queues:
      - name: Root
        submitacl: '*'
        queues:
          - name: intake
