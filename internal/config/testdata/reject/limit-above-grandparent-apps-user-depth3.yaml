# reject: maxapplications of user pilar is above the same user's on root, and the queues between do not limit them; at: root.harbour.cranes
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [pilar]
            maxapplications: 17
        queues:
          - name: harbour
            limits:
              - users: [oskar]
                maxapplications: 3
            queues:
              - name: cranes
                limits:
                  - users: [pilar]
                    maxapplications: 18
