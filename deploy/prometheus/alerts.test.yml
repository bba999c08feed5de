# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: A healthy deployment, which is working off a backlog, fires nothing
    interval: 1m
    input_series:
      - {series: 'up{job="rumorline"}', values: 1x120}
      - {series: 'rumorline_heartbeat_timestamp_seconds{role="intake"}', values: 0+60x120}
      - {series: 'rumorline_progress_timestamp_seconds{stage="roots"}', values: 0+60x120}
      - {series: 'rumorline_checkpoints_total{stage="roots", result="failed"}', values: 0x60 2x60}
      - {series: 'rumorline_lag{stage="scorer"}', values: 20000-100x120}
      - {series: 'rumorline_post_to_verdict_seconds_bucket{le="1"}', values: 0+100x120}
      - {series: 'rumorline_post_to_verdict_seconds_bucket{le="+Inf"}', values: 0+100x120}
      - {series: 'rumorline_accepted_total{topic="posts"}', values: 0+1000x120}
      - {series: 'rumorline_dead_letters_total{topic="posts"}', values: 0+1x120}
      - {series: 'rumorline_stage_ready{stage="scorer", instance="a"}', values: 1x120}
      - {series: 'rumorline_model_info{version="old", instance="a"}', values: 0x120}
      - {series: 'rumorline_model_info{version="new", instance="a"}', values: 1x120}
      - {series: rumorline_model_refused, values: 0x120}
      - {series: 'rumorline_retrain_outcome{outcome="failed"}', values: 0x120}
      - {series: rumorline_retrain_last_success_timestamp_seconds, values: 0x120}
      - {series: 'rumorline_retrain_drift{measure="size"}', values: 0.2x120}
      - {series: 'rumorline_live_labels_total{confident="true", result="right"}', values: 0+9x120}
      - {series: 'rumorline_live_labels_total{confident="true", result="wrong"}', values: 0+1x120}
    promql_expr_test:
      - {eval_time: 2h, expr: count(ALERTS), exp_samples: []}

  - name: Each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="rumorline"}', values: 0x120}
      - {series: 'rumorline_heartbeat_timestamp_seconds{role="intake"}', values: 0x120}
      - {series: 'rumorline_progress_timestamp_seconds{stage="roots"}', values: 0x120}
      - {series: 'rumorline_checkpoints_total{stage="roots", result="failed"}', values: 0+1x120}
      - {series: 'rumorline_lag{stage="scorer"}', values: 0+100x120}
      - {series: 'rumorline_post_to_verdict_seconds_bucket{le="60"}', values: 0+50x120}
      - {series: 'rumorline_post_to_verdict_seconds_bucket{le="300"}', values: 0+100x120}
      - {series: 'rumorline_post_to_verdict_seconds_bucket{le="+Inf"}', values: 0+100x120}
      - {series: 'rumorline_accepted_total{topic="posts"}', values: 0x120}
      - {series: 'rumorline_dead_letters_total{topic="posts"}', values: 0+1x120}
      - {series: 'rumorline_stage_ready{stage="scorer", instance="a"}', values: 1x120}
      - {series: 'rumorline_model_info{version="new", instance="b"}', values: 1x120}
      - {series: rumorline_model_refused, values: 1x120}
      - {series: 'rumorline_retrain_outcome{outcome="failed"}', values: 1x120}
      - {series: rumorline_retrain_last_success_timestamp_seconds, values: -200000x120}
      - {series: 'rumorline_retrain_drift{measure="size"}', values: 0.7x120}
      - {series: 'rumorline_live_labels_total{confident="true", result="right"}', values: 0+1x120}
      - {series: 'rumorline_live_labels_total{confident="true", result="wrong"}', values: 0+1x120}
    promql_expr_test:
      - eval_time: 2h
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {value: 1, labels: '{alertname="RumorlineDown"}'}
          - {value: 1, labels: '{alertname="RumorlineRoleSilent"}'}
          - {value: 1, labels: '{alertname="RumorlineStageStalled"}'}
          - {value: 1, labels: '{alertname="RumorlineCheckpointsFailing"}'}
          - {value: 1, labels: '{alertname="RumorlineFallingBehind"}'}
          - {value: 1, labels: '{alertname="RumorlineVerdictsSlow"}'}
          - {value: 1, labels: '{alertname="RumorlineRefusingInput"}'}
          - {value: 1, labels: '{alertname="RumorlineNoModel"}'}
          - {value: 1, labels: '{alertname="RumorlineModelRefused"}'}
          - {value: 1, labels: '{alertname="RumorlineRetrainingFailed"}'}
          - {value: 1, labels: '{alertname="RumorlineRetrainingStale"}'}
          - {value: 1, labels: '{alertname="RumorlineDrift"}'}
          - {value: 1, labels: '{alertname="RumorlineConfidentButWrong"}'}

  - name: A new deployment has 36 hours to retrain
    interval: 1m
    input_series:
      - {series: 'up{job="rumorline"}', values: 1x2400}
    promql_expr_test:
      - {eval_time: 35h, expr: 'count(ALERTS{alertstate="firing"})', exp_samples: []}
      - eval_time: 37h
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{value: 1, labels: '{alertname="RumorlineNeverRetrained"}'}]
