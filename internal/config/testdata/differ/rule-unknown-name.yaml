# differ: yunikorn: accept; wanted: reject; why: there is no rule called namespace, so a reload is refused and a fresh start rejects every application
partitions:
  - name: default
    placementrules:
      - name: namespace
        create: true
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
