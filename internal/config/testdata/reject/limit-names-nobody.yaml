# reject: a limit has neither users nor groups; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - limit: everyone
                maxapplications: 6
