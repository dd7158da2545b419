# reject: the YAML is malformed, a bracket is never closed; at: document
partitions:
  - name: default
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: intake
            limits:
              - users: [imani, oskar
                maxapplications: 4
