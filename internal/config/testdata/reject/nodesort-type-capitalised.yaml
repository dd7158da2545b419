# reject: the node sort type is case-sensitive and BinPacking is unknown; at: nodesortpolicy
partitions:
  - name: default
    nodesortpolicy:
      type: BinPacking
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
