# Example Prometheus alerts. Scrape every `serve` and every `worker`, and tune the thresholds.
groups:
  - name: tracewalk
    rules:
      - alert: FlowIsFailing
        expr: |
          sum by (flow) (increase(tracewalk_runs_total{status=~"failed|timed_out|terminated"}[10m]))
            > (0.05 * sum by (flow) (increase(tracewalk_runs_total[10m])) + 2)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "More than 5% of the runs of {{ $labels.flow }} are failing."
          description: "`tracewalk runs --failures --flow {{ $labels.flow }}` shows where and why."

      # A series is born at 1, which `increase` would not see.
      - alert: OutcomeUnknown
        expr: |
          sum by (flow, node) (
            increase(tracewalk_run_failures_total{code="outcome_unknown"}[15m]) > 0
            or (
              tracewalk_run_failures_total{code="outcome_unknown"}
              unless tracewalk_run_failures_total{code="outcome_unknown"} offset 15m
            )
          )
        labels: {severity: ticket}
        annotations:
          summary: "A write by {{ $labels.node }} in {{ $labels.flow }} may or may not have happened."

      - alert: AdapterIsFailing
        expr: |
          sum by (adapter, code) (rate(tracewalk_calls_total{code!~"ok|cancelled"}[5m]))
            / on (adapter) group_left sum by (adapter) (rate(tracewalk_calls_total[5m])) > 0.25
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Over a quarter of the calls to {{ $labels.adapter }} end in {{ $labels.code }}."

      - alert: AdapterIsSlow
        expr: |
          histogram_quantile(
            0.95, sum by (adapter, le) (rate(tracewalk_call_duration_seconds_bucket[10m]))
          ) > 5
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "One call in twenty to {{ $labels.adapter }} takes more than 5 s."

      # Runs are counted as they are archived, so this also says that FlowIsFailing is blind.
      - alert: ArchiveIsBehind
        expr: max(tracewalk_archive_lag_seconds) > 600 or max(tracewalk_archive_backlog_runs) > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "Runs are not being archived, and Temporal deletes them after its retention."

      - alert: RunsWereLost
        expr: sum(increase(tracewalk_lost_runs_total[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Temporal deleted runs before they were archived."

      - alert: ScheduleStartsNoRuns
        expr: max(tracewalk_schedules_failing) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A schedule's last firing was missed or refused."
          description: "`tracewalk schedules list` shows which, and why."

      - alert: CallbacksWereGivenUpOn
        expr: max(tracewalk_callbacks_given_up) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A service has not been told that its runs ended."
          description: "`tracewalk callbacks list --state given_up` shows them, to retry or dismiss."

      - alert: AuditLogIsNotSealed
        expr: max(tracewalk_audit_seal_lag_seconds) > 300
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The audit log has not been sealed to its end for five minutes."

      # Only `serve` has this metric, so a live worker does not keep the alert quiet.
      - alert: ApiIsDown
        expr: absent(tracewalk_archived_runs_total)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Prometheus can reach no `tracewalk serve`, and only that archives runs."
