# reject: maxresources of the user wildcard is above the user wildcard's on root, and the queues between do not limit them; at: root.harbour.cranes
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: ['*']
            maxresources: {vcore: 17, memory: 51Gi}
        queues:
          - name: harbour
            limits:
              - users: [oskar]
                maxresources: {vcore: 17, memory: 9Gi}
            queues:
              - name: cranes
                limits:
                  - users: ['*']
                    maxresources: {vcore: 17, memory: 54Gi}
