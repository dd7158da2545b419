# reject: maxapplications of the user wildcard is above the user wildcard's on root, and the queues between do not limit them; at: root.harbour.cranes
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: ['*']
            maxapplications: 17
        queues:
          - name: harbour
            limits:
              - users: [oskar]
                maxapplications: 3
            queues:
              - name: cranes
                limits:
                  - users: ['*']
                    maxapplications: 18
