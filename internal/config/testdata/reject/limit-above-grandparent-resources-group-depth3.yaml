# reject: maxresources of group riggers is above the same group's on root, and the queues between do not limit them; at: root.harbour.cranes
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - groups: [riggers]
            maxresources: {vcore: 17, memory: 51Gi}
        queues:
          - name: harbour
            limits:
              - groups: [drafters]
                maxresources: {vcore: 17, memory: 9Gi}
            queues:
              - name: cranes
                limits:
                  - groups: [riggers]
                    maxresources: {vcore: 17, memory: 54Gi}
