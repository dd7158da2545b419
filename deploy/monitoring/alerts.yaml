groups:
  - name: allot
    rules:
      - alert: AllotNoLeader
        expr: absent(allot_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of allot is scheduling, or none can be scraped.
      - alert: AllotConfigRefused
        expr: allot_config_accepted == 0 and allot_leader == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The latest configuration was refused, and an earlier one is in force.
          description: /api/v1/config and the ConfigMap's events give the line.
      - alert: AllotStoreBehind
        expr: allot_store_current == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: allot cannot write ConfigMap {{ $labels.configmap }}, so what it keeps there would not outlive a restart.
          description: allot doctor and the leader's log say why.
      - alert: AllotUnhealthy
        expr: allot_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A health check of allot fails.
          description: /ws/v1/scheduler/healthcheck says which.
      - alert: AllotDrift
        expr: increase(allot_drift_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: An audit has found allot's books to differ from the cluster.
      - alert: AllotBindsFailing
        expr: sum(rate(allot_binds_total{result="failed"}[10m])) / sum(rate(allot_binds_total[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than a fifth of binds fail.
      - alert: AllotQueueBelowGuarantee
        # A queue that a budget, a window or an operator holds back is not starved.
        expr: >-
          allot_queue_used < 0.8 * allot_queue_guarantee and allot_queue_pending{queue!="root"} > 0
          unless on (queue) (
            sum by (queue) (allot_queue_waiting_pods{reason=~"OverBudget|SetAside|Paused"})
            == sum by (queue) (allot_queue_waiting_pods)
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} waits while well below its guarantee of {{ $labels.resource }} in pool {{ $labels.pool }}."
          description: allot why says what blocks the queue.
      - alert: AllotBudgetNearlySpent
        expr: allot_budget_spent_hours / allot_budget_hours >= 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of a budget of {{ $labels.resource }} in {{ $labels.queue }} is spent for this {{ $labels.period }}."
          description: allot budgets gives the figures, and the day of renewal.
      - alert: AllotPodsOverBudget
        expr: allot_queue_waiting_pods{reason="OverBudget"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} pods of {{ $labels.queue }} wait for a budget to be renewed or raised."
          description: allot budgets gives the figures, and the day of renewal.
      - alert: AllotWindowHasNoNodes
        expr: allot_window_nodes == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Window {{ $labels.window }} selects no node, so nothing will be set aside.
          description: Check its selector and its list of nodes in queues.yaml.
      - alert: AllotWindowNotClear
        expr: allot_window_other_pods > 0 and allot_window_start_timestamp_seconds <= time()
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Window {{ $labels.window }} is open, and {{ $value }} pods that it is not for still run on its nodes.
          description: They run on unless it has evict set, and a disruption budget may hold an eviction back.
      - alert: AllotReservationOverdue
        expr: allot_reservations_overdue > 0
        for: 2h
        labels: {severity: info}
        annotations:
          summary: For two hours room has been kept for jobs that are overdue, beyond their queues' shares.
          description: allot get reservations names the jobs, and what is in their way.
      - alert: AllotEvictionsGoOn
        expr: increase(allot_evictions_total[10m]) > 50
        for: 1h
        labels: {severity: info}
        annotations:
          summary: allot has been evicting pods steadily for an hour.
