# differ: yunikorn: accept; wanted: reject; why: validation passes but an ACL with two spaces fails to load
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            submitacl: imani  riggers
