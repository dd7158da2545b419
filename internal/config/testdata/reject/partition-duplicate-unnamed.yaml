# reject: an unnamed partition and Default are both the partition default; at: partitions
partitions:
  - queues:
      - name: root
  - name: Default
    queues:
      - name: root
