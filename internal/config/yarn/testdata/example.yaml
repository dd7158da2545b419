# Converted from YARN's Capacity Scheduler by allot config convert. Line numbers are those of its input.
#
# each node label becomes an exclusive pool: label its nodes allot.dev/pool=NAME, and add exclusive:
#   false where YARN's label lends
# a pod may run in any pool that its queue may use, without asking for it as in YARN; taint a pool's
#   nodes to keep out pods that do not ask
# a pod names its queue by the full path, unless it is a child of root. If that queue is missing or
#   does not admit the user, the next rule and at last root.default are tried, where YARN rejects
#   the application
# a pod cannot create a queue by asking for it: create: true on the provided rule would allow that
#   below every parent
# preemption is on, where YARN's is off unless yarn-site.xml turns it on: to keep it off, add
#   preemption: {enabled: false} to the partition
# YARN's defaults for user-limit-factor (1), maximum-am-resource-percent (0.1) and
#   maximum-applications are not carried over: where the file sets no limit, a lone user may borrow
#   idle room up to the max, and drivers have no cap
# Hadoop's group mapping is not in this file: set usergroupresolver, or else a user whose pod names
#   no groups has one, named like the user
# line 8: queue-mappings: approximated: a pod that asks for the queue default gets it, where YARN
#   applies the mappings
# line 9: node-locality-delay: dropped: Kubernetes has affinity in place of delays for locality
partitions:
  - name: default
    nodepools:
      - name: gpu
        selector: {allot.dev/pool: gpu}
    placementrules:
      - name: provided
      - name: user
        create: true
        parent: {name: fixed, value: root.teaching}
        filter: {groups: [students]}
      - name: fixed
        value: root.research.genomics
        filter: {users: [pipeline]}
    queues:
      - name: root
        adminacl: ' operators'
        properties:
          queue.sort.policy: utilization
        queues:
          - name: default
            submitacl: '*'
            resources:
              guaranteed: 5%
            pools:
              default: {max: 20%}
          # line 20: root.teaching.auto-create-child-queue.enabled: approximated: when created leaves ask for
          #   more than their parent's guarantee, all shrink alike, where YARN gives the later ones none
          - name: teaching
            parent: true
            submitacl: ' students,tutors'
            resources:
              guaranteed: 30%
            properties:
              application.max.lifetime: 4h0m0s
            childtemplate:
              resources:
                guaranteed: 2%
              pools:
                default: {max: 10%}
              properties:
                application.max.lifetime: 4h0m0s
          - name: research
            submitacl: pipeline faculty
            resources:
              guaranteed: 65%
            pools:
              gpu: {guaranteed: 100%}
            queues:
              # line 30: root.research.genomics.ordering-policy: approximated: applications are compared by their
              #   dominant share, not by memory
              - name: genomics
                resources:
                  guaranteed: 2w
                pools:
                  gpu: {guaranteed: 100%}
                properties:
                  user.min.percent: 25
                  application.sort.policy: fair
                  application.sort.priority: disabled
              # line 33: root.research.climate.accessible-node-labels: a queue above opens the pool gpu to its
              #   subtree, so a max that admits no pod closes it here
              - name: climate
                resources:
                  guaranteed: 1w
                pools:
                  gpu: {max: 0%}
                properties:
                  preemption.policy: disabled
