# differ: yunikorn: reject; wanted: accept; why: root.intake has children and so is a parent, but YuniKorn reads only the parent flag
partitions:
  - name: default
    placementrules:
      - name: user
        create: true
        parent:
          name: fixed
          value: root.intake
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            queues:
              - name: bulk
