# yaml-language-server: $schema=../docs/queues.schema.json
#
# One queue for each namespace, made when its first pod arrives.
partitions:
  - name: default
    placementrules:
      - name: tag
        value: namespace
        create: true
    queues:
      - name: root
        submitacl: '*'
        # What each of those queues gets. The annotation
        # yunikorn.apache.org/namespace.quota on a namespace replaces the max.
        childtemplate:
          maxapplications: 20
          resources:
            max: {vcore: 32, memory: 128Gi}
        queues:
          # A listed queue is used as it is, without the template.
          - name: production
            resources:
              guaranteed: {vcore: 64, memory: 256Gi}
