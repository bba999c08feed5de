groups:
  - name: rumorline-stream
    rules:
      - alert: RumorlineDown
        expr: up{job="rumorline"} == 0 or absent(up{job="rumorline"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A `serve` cannot be scraped. Its last log line says why it stopped.
      - alert: RumorlineRoleSilent
        expr: time() - rumorline_heartbeat_timestamp_seconds > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.role }} role hangs. Restart it; nothing is lost.
      - alert: RumorlineStageStalled
        expr: time() - rumorline_progress_timestamp_seconds > 120
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.stage }} stage is not advancing. Check Kafka and the storage.
      - alert: RumorlineCheckpointsFailing
        expr: sum by (stage) (increase(rumorline_checkpoints_total{result="failed"}[1h])) > 5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.stage }} stage cannot save its state, so Kafka's disk fills. Its log says why.
      - alert: RumorlineFallingBehind
        expr: >-
          max by (stage) (rumorline_lag) > 100
          and max by (stage) (delta(rumorline_lag[10m])) >= 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.stage }} stage is not catching up. Add workers for its role.
      - alert: RumorlineVerdictsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(rumorline_post_to_verdict_seconds_bucket[10m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Verdicts take over a minute. See which stage lags.
      - alert: RumorlineRefusingInput
        expr: >-
          sum by (topic) (rate(rumorline_dead_letters_total[10m]))
          > 0.01 * sum by (topic) (rate(rumorline_accepted_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of {{ $labels.topic }} is refused. `rumorline dead-letters` gives the reasons.

  - name: rumorline-model
    rules:
      - alert: RumorlineNoModel
        expr: >-
          rumorline_stage_ready{stage="scorer"}
          unless on (instance) rumorline_model_info{version!~"starter-.*"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A scorer has no model but the starter. Run `train` or `retrain`.
      - alert: RumorlineModelRefused
        expr: rumorline_model_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The current model does not load, and an earlier one serves. Run `models rollback`.
      - alert: RumorlineRetrainingFailed
        expr: max(rumorline_retrain_outcome{outcome="failed"}) == 1
        labels: {severity: warning}
        annotations:
          summary: The last `retrain` failed. Its log says why.
      - alert: RumorlineRetrainingStale
        expr: time() - max(last_over_time(rumorline_retrain_last_success_timestamp_seconds[1d])) > 36 * 3600
        labels: {severity: warning}
        annotations:
          summary: No `retrain` has ended well for 36 hours. Check its schedule and its memory.
      - alert: RumorlineNeverRetrained
        expr: absent(rumorline_retrain_last_success_timestamp_seconds)
        for: 36h
        labels: {severity: warning}
        annotations:
          summary: No `retrain` has ever ended well. It needs the same `storage` as the archiver.
      - alert: RumorlineDrift
        expr: max by (measure) (rumorline_retrain_drift) > 0.5
        labels: {severity: info}
        annotations:
          summary: The latest events differ from training in {{ $labels.measure }}. Read the last report.
      - alert: RumorlineConfidentButWrong
        expr: >-
          sum(increase(rumorline_live_labels_total{confident="true", result="wrong"}[1d]))
          > 0.3 * (sum(increase(rumorline_live_labels_total{confident="true"}[1d])) >= 30)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Labels contradict over 30% of confident verdicts. Stop acting on them, and consider a rollback.
