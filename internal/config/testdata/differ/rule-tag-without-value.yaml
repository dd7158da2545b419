# differ: yunikorn: accept; wanted: reject; why: the tag rule names no tag, so a reload is refused and a fresh start rejects every application
partitions:
  - name: default
    placementrules:
      - name: tag
        create: true
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
