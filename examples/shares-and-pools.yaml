# yaml-language-server: $schema=../docs/queues.schema.json
#
# Shares that follow the size of the cluster, and a pool of GPU nodes.
partitions:
  - name: default
    nodepools:
      # Exclusive by default: only queues that name the pool may use it.
      - name: gpu
        selector: {accelerator: h100}
    queues:
      - name: root
        submitacl: '*'
        queues:
          - name: production
            resources: {guaranteed: 60%, max: 90%}
            pools:
              gpu: {guaranteed: 25%, max: 50%}
          # Weights divide what the percentages leave: here 30% and 10%.
          - name: research
            resources:
              guaranteed: 3w
              maxpod: {vcore: 32, memory: 256Gi}
            pools:
              gpu: {guaranteed: 75%}
            properties:
              user.min.percent: 25
              application.max.lifetime: 72h
          - name: default # takes the pods that ask for no queue
            resources: {guaranteed: 1w, max: 30%}
