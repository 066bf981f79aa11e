# Prometheus alert rules for verdict serve, scraped as the job "verdict". Replicas count once.
groups:
  - name: verdict
    rules:
      # Verdict has already been patient before it says Degraded, so `for` is short.
      # This fires for each victim. Remove it if serve sends root causes itself, with --alertmanager.
      - alert: VerdictObjectDegraded
        expr: max without (instance, pod, reason, status) (verdict_object_status{status=~"Degraded|Missing"}) == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }}/{{ $labels.name }} has failed"
          description: "For the cause and the fix: verdict check {{ $labels.kind }}/{{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}"

      # Only what keeps making progress, or has no deadline, stays Progressing for this long.
      - alert: VerdictObjectProgressingForLong
        expr: max without (instance, pod, status) (verdict_object_status_seconds{status="Progressing"}) > 6 * 3600
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.kind }}/{{ $labels.name }} has been Progressing for {{ $value | humanizeDuration }}"

      - alert: VerdictOutOfTouch
        expr: max without (instance, pod) (verdict_cluster_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Verdict is disconnected from its cluster, so failures there raise no alert

      - alert: VerdictPartlyBlind
        expr: min without (instance, pod) (verdict_cluster_warnings) > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: Verdict cannot list some kinds, so their failures raise no alert; its page names them

      - alert: VerdictCannotSendAlerts
        expr: max without (instance, pod) (verdict_alertmanager_up) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Verdict cannot send its alerts to {{ $labels.alertmanager }}"

      - alert: VerdictDown
        expr: max without (instance, pod) (up{job="verdict"}) == 0 or absent(up{job="verdict"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of Verdict can be scraped, so failures raise no alert
