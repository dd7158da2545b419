# reject: the partition has no queues key; at: partitions
partitions:
  - name: default
    nodesortpolicy:
      type: binpacking
