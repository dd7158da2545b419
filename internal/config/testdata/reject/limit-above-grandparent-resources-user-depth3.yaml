# reject: maxresources of user pilar is above the same user's on root, and the queues between do not limit them; at: root.harbour.cranes
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [pilar]
            maxresources: {vcore: 17, memory: 51Gi}
        queues:
          - name: harbour
            limits:
              - users: [oskar]
                maxresources: {vcore: 17, memory: 9Gi}
            queues:
              - name: cranes
                limits:
                  - users: [pilar]
                    maxresources: {vcore: 17, memory: 54Gi}
