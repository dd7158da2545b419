# reject: maxApplications is not a known key, keys are all lower case; at: root.intake
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            maxApplications: 14
