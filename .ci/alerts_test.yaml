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
