# differ: yunikorn: accept; wanted: reject; why: a fixed rule with a full path cannot have a parent rule, so a reload is refused and a fresh start rejects every application
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.intake
        parent:
          name: user
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
