# differ: yunikorn: accept; wanted: reject; why: pilar can never reach 15 vcore under root's wildcard of 14, which YuniKorn refuses unless a queue between names pilar with some other type
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        limits:
          - users: ['*']
            maxresources: {vcore: 14}
        queues:
          - name: harbour
            limits:
              - users: [pilar]
                maxresources: {memory: 56Gi}
            queues:
              - name: cranes
                limits:
                  - users: [pilar]
                    maxresources: {vcore: 15}
