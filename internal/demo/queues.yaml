partitions:
  - name: default
    windows:
      - {name: firmware, selector: {kubernetes.io/hostname: node-09}, start: 2100-01-01 00:00, duration: 1h, lead: 30m}
    queues:
      - name: root
        submitacl: "*"
        limits:
          - {limit: every user, users: ["*"], maxresources: {vcore: 320}, maxapplications: 50}
        queues:
          - name: analytics
            resources: {guaranteed: {vcore: 50%, memory: 50%}, max: 80%}
          - name: research
            resources: {guaranteed: {vcore: 30%, memory: 30%, nvidia.com/gpu: 100%}}
            properties: {preemption.delay: 4s}
            budget: {period: day, hours: {nvidia.com/gpu: 500}}
          - name: reports
            resources: {guaranteed: {vcore: 20%, memory: 20%}, max: {vcore: 120}}
            properties: {application.sort.policy: fair, preemption.delay: 4s}
