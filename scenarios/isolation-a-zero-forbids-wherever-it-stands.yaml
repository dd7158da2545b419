about: >
  A lone zero forbids GPUs in a pool's max, a template, a user's and a group's limit, a maxpod and a namespace's quota.
  Pods without a GPU start all the same. Where a max of cpu is below one of vcore, the file loads and the lower holds.
queues: |
  partitions:
    - name: default
      placementrules:
        - {name: provided, create: true}
      queues:
        - name: root
          submitacl: "*"
          queues:
            - {name: open}
            - {name: pool, pools: {default: {max: {nvidia.com/gpu: 0}}}}
            - {name: percent, resources: {max: {nvidia.com/gpu: 0%}}}
            - {name: made, parent: true, childtemplate: {resources: {max: {nvidia.com/gpu: 0}}}}
            - {name: user, limits: [{users: [ann], maxresources: {nvidia.com/gpu: 0}}]}
            - {name: group, limits: [{groups: [students], maxresources: {nvidia.com/gpu: 0}}]}
            - {name: size, resources: {maxpod: {nvidia.com/gpu: 0}}}
            - {name: shut, resources: {max: 0%}}
            - name: mixed
              resources: {max: {cpu: 2}}
              queues:
                - {name: leaf, resources: {guaranteed: {vcore: 3}, max: {vcore: 4}}}
steps:
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: plain, annotations: {yunikorn.apache.org/namespace.quota: '{"nvidia.com/gpu": "0"}'}}}
  - nodes: {name: node, cpu: 64, gpu: 16}
  - pods: {name: open, queue: root.open, cpu: 1, gpu: 1}
  - pods: {name: pool, queue: root.pool, cpu: 1, gpu: 1}
  - pods: {name: percent, queue: root.percent, cpu: 1, gpu: 1}
  - pods: {name: made, queue: root.made.a, cpu: 1, gpu: 1}
  - pods: {name: user, queue: root.user, user: ann, cpu: 1, gpu: 1}
  - pods: {name: group, queue: root.group, user: bob, groups: [students], cpu: 1, gpu: 1}
  - pods: {name: size, queue: root.size, cpu: 1, gpu: 1}
  - pods: {name: quota, namespace: plain, queue: root.plain, cpu: 1, gpu: 1}
  - pods: {name: shut, queue: root.shut, cpu: 1}
  - pods: {name: mixed, count: 4, queue: root.mixed.leaf, cpu: 1}
  - pods: {name: pool-cores, queue: root.pool, cpu: 1}
  - pods: {name: made-cores, queue: root.made.a, cpu: 1}
  - pods: {name: user-cores, queue: root.user, user: ann, cpu: 1}
  - pods: {name: quota-cores, namespace: plain, queue: root.plain, cpu: 1}
  - expect:
      bound: {open: 1, pool: 0, percent: 0, made: 0, user: 0, group: 0, size: 0, quota: 0, shut: 0, mixed: 2,
        pool-cores: 1, made-cores: 1, user-cores: 1, quota-cores: 1}
