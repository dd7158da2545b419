# yaml-language-server: $schema=../../docs/queues.schema.json
#
# Each team has a guarantee, borrows what is idle, and gets its own back by preemption.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - {name: pipelines, resources: {guaranteed: 45%}}
          - {name: research, resources: {guaranteed: 40%}}
          - {name: adhoc, resources: {guaranteed: 15%}}
