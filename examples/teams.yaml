# yaml-language-server: $schema=../docs/queues.schema.json
#
# Two teams with guarantees. Each borrows what the other leaves idle, up to its max.
partitions:
  - name: default
    placementrules:
      # The queue that the pod's label yunikorn.apache.org/queue asks for.
      - name: provided
      # Failing that, analysts go to their ad hoc queue.
      - name: fixed
        value: root.analytics.adhoc
        filter:
          groups: [analysts]
    queues:
      - name: root
        adminacl: ' platform' # the leading space means groups only
        queues:
          - name: pipelines
            submitacl: system:serviceaccount:airflow:worker
            resources:
              guaranteed: {vcore: 120, memory: 480Gi}
              max: {vcore: 200, memory: 800Gi}
          - name: analytics
            submitacl: ann@example.com analysts
            resources:
              guaranteed: {vcore: 80, memory: 320Gi}
              max: {vcore: 160, memory: 640Gi}
            properties:
              application.sort.policy: fair # both children inherit it
            queues:
              - name: reports
                resources:
                  guaranteed: {vcore: 60, memory: 240Gi}
              - name: adhoc
                maxapplications: 30
