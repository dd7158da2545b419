about: >
  The cap on drivers, the largest pod and a stopped queue each hold pods back with a reason of their
  own.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: a, resources: {maxpod: {vcore: 2}}, properties: {driver.max.percent: "25"}}
            - {name: b}
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: driver, count: 4, queue: root.a, cpu: 1, labels: {spark-role: driver}}
  - pods: {name: large, queue: root.a, cpu: 3}
  - pods: {name: running, queue: root.b, cpu: 1}
  - expect: {bound: {driver: 2, running: 1}, reason: {driver: {DriverShare: 2}, large: {PodTooLarge: 1}}}
  - queues: |
      partitions:
        - name: default
          queues:
            - name: root
              submitacl: "*"
              queues:
                - {name: a, properties: {driver.max.percent: "25"}}
                - {name: b, properties: {queue.state: stopped}}
  - expect: {bound: {large: 1}, hold: 1s}
  - pods: {name: more, app: running, queue: root.b, cpu: 1}
  - pods: {name: late, queue: root.b, cpu: 1}
  - expect: {bound: {more: 1, late: 0}, reason: {late: {QueueStopped: 1}}}
