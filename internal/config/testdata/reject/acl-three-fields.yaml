# reject: the ACL has three space-separated fields; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            submitacl: imani, oskar, pilar
