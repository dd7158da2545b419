# reject: maxapplications of group riggers is above the same group's on root, and the queues between do not limit them; at: root.harbour.cranes
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - groups: [riggers]
            maxapplications: 17
        queues:
          - name: harbour
            limits:
              - groups: [drafters]
                maxapplications: 3
            queues:
              - name: cranes
                limits:
                  - groups: [riggers]
                    maxapplications: 18
