rule_files: [../deploy/monitoring/alerts.yaml]
tests:
  - name: A standby has no configuration to refuse, and a queue that wants nothing is not starved
    interval: 1m
    input_series:
      - {series: 'allot_leader{pod="a"}', values: 1x40}
      - {series: 'allot_leader{pod="b"}', values: 0x40}
      - {series: 'allot_config_accepted{pod="a"}', values: 1x40}
      - {series: 'allot_config_accepted{pod="b"}', values: 0x40}
      - {series: 'allot_queue_used{queue="root.idle",pool="default",resource="vcore"}', values: 0x40}
      - {series: 'allot_queue_guarantee{queue="root.idle",pool="default",resource="vcore"}', values: 8x40}
      - {series: 'allot_queue_used{queue="root.starved",pool="default",resource="vcore"}', values: 0x40}
      - {series: 'allot_queue_guarantee{queue="root.starved",pool="default",resource="vcore"}', values: 8x40}
      - {series: 'allot_queue_pending{queue="root.starved",pool="default",resource="vcore"}', values: 2x40}
    promql_expr_test:
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples: [{labels: '{alertname="AllotQueueBelowGuarantee",queue="root.starved"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples: [{labels: '{alertname="AllotNoLeader"}', value: 1}]
  - name: A store that stays behind is told of, and a passing fault is not
    interval: 1m
    input_series:
      - {series: 'allot_leader', values: 1x20}
      - {series: 'allot_store_current{configmap="behind"}', values: 0x20}
      - {series: 'allot_store_current{configmap="mended"}', values: 0x5 1x14}
    promql_expr_test:
      - expr: count by (alertname, configmap) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{alertname="AllotStoreBehind",configmap="behind"}', value: 1}]
  - name: A budget is told of at 90%, and one of no hours is not
    interval: 1m
    input_series:
      - {series: 'allot_leader', values: 1x5}
      - {series: 'allot_budget_hours{queue="root.near"}', values: 500x5}
      - {series: 'allot_budget_spent_hours{queue="root.near"}', values: 450x5}
      - {series: 'allot_budget_hours{queue="root.far"}', values: 500x5}
      - {series: 'allot_budget_spent_hours{queue="root.far"}', values: 449x5}
      - {series: 'allot_budget_hours{queue="root.none"}', values: 0x5}
      - {series: 'allot_budget_spent_hours{queue="root.none"}', values: 0x5}
    promql_expr_test:
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="AllotBudgetNearlySpent",queue="root.near"}', value: 1}]
  - name: A queue that only its budget holds back is over budget, and not starved
    interval: 1m
    input_series:
      - {series: 'allot_leader', values: 1x40}
      - {series: 'allot_queue_used{queue="root.spent"}', values: 0x40}
      - {series: 'allot_queue_guarantee{queue="root.spent"}', values: 8x40}
      - {series: 'allot_queue_pending{queue="root.spent"}', values: 2x40}
      - {series: 'allot_queue_waiting_pods{queue="root.spent",reason="OverBudget"}', values: 2x40}
      - {series: 'allot_queue_used{queue="root.mixed"}', values: 0x40}
      - {series: 'allot_queue_guarantee{queue="root.mixed"}', values: 8x40}
      - {series: 'allot_queue_pending{queue="root.mixed"}', values: 2x40}
      - {series: 'allot_queue_waiting_pods{queue="root.mixed",reason="Paused"}', values: 1x40}
      - {series: 'allot_queue_waiting_pods{queue="root.mixed",reason="Unschedulable"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="AllotPodsOverBudget",queue="root.spent"}', value: 1}
          - {labels: '{alertname="AllotQueueBelowGuarantee",queue="root.mixed"}', value: 1}
  - name: Others' pods matter only once a window is open
    interval: 1m
    input_series:
      - {series: 'allot_leader', values: 1x130}
      - {series: 'allot_reservations_overdue', values: 1x130}
      - {series: 'allot_window_nodes{window="empty"}', values: 0x130}
      - {series: 'allot_window_nodes{window="open"}', values: 4x130}
      - {series: 'allot_window_other_pods{window="open"}', values: 3x130}
      - {series: 'allot_window_start_timestamp_seconds{window="open"}', values: 600x130}
      - {series: 'allot_window_other_pods{window="planned"}', values: 3x130}
      - {series: 'allot_window_start_timestamp_seconds{window="planned"}', values: 86400x130}
    promql_expr_test:
      - expr: count by (alertname, window) (ALERTS{alertstate="firing"})
        eval_time: 125m
        exp_samples:
          - {labels: '{alertname="AllotWindowHasNoNodes",window="empty"}', value: 1}
          - {labels: '{alertname="AllotWindowNotClear",window="open"}', value: 1}
          - {labels: '{alertname="AllotReservationOverdue"}', value: 1}
