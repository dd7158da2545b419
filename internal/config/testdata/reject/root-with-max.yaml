# reject: root has a max; at: root
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        resources:
          max: {vcore: 640}
        queues:
          - name: intake
