# differ: yunikorn: reject; wanted: accept; why: the queue exists and names ignore case, but YuniKorn compares the lower-cased path with the name as written
partitions:
  - name: default
    placementrules:
      - name: fixed
        value: root.Intake
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: Intake
