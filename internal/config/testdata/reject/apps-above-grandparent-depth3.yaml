# reject: this queue has no maxapplications although root has, and its child's is above root's; at: root.harbour
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        maxapplications: 33
        queues:
          - name: harbour
            queues:
              - name: cranes
                maxapplications: 34
