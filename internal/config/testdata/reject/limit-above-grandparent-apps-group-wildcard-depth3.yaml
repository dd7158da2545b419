# reject: maxapplications of the group wildcard is above the group wildcard's on root, and the queues between do not limit them; at: root.harbour.cranes
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - groups: [drafters]
            maxapplications: 3
          - groups: ['*']
            maxapplications: 17
        queues:
          - name: harbour
            limits:
              - groups: [drafters]
                maxapplications: 3
            queues:
              - name: cranes
                limits:
                  - groups: [drafters]
                    maxapplications: 3
                  - groups: ['*']
                    maxapplications: 18
