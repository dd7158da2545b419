# differ: yunikorn: accept; wanted: reject; why: pilar can never reach 9 applications under the wildcard of 4 on root.harbour, which YuniKorn refuses unless root also names pilar
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: [pilar]
            maxapplications: 31
        queues:
          - name: harbour
            limits:
              - users: ['*']
                maxapplications: 4
            queues:
              - name: cranes
                limits:
                  - users: [pilar]
                    maxapplications: 9
