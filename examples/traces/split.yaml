# yaml-language-server: $schema=../../docs/queues.schema.json
#
# Each team has a fixed part of the cluster, and nobody borrows.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - {name: pipelines, resources: {guaranteed: 45%, max: 45%}}
          - {name: research, resources: {guaranteed: 40%, max: 40%}}
          - {name: adhoc, resources: {guaranteed: 15%, max: 15%}}
