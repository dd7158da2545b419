# differ: yunikorn: accept; wanted: reject; why: root.intake has children, so the rule can never place an application (YuniKorn reads only the parent flag)
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.intake
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            queues:
              - name: bulk
