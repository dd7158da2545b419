# differ: yunikorn: accept; wanted: reject; why: validation passes but a template quantity that does not parse fails to load
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            parent: true
            childtemplate:
              resources:
                max: {memory: 18GB}
