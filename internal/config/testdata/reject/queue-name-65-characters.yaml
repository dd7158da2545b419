# reject: a queue name is longer than 64 characters; at: root
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: kiln-kiln-kiln-kiln-kiln-kiln-kiln-kiln-kiln-kiln-kiln-kiln-kiln-
