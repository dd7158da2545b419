# reject: two sibling queues have the same name, ignoring case; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            queues:
              - name: bulk
              - name: Bulk
