# promtool test rules deploy/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a failure alerts once across replicas and reasons, and clears
    interval: 1m
    input_series:
      - series: verdict_object_status{instance="a",namespace="shop",kind="Deployment.apps",name="web",status="Degraded",reason="CrashLoop"}
        values: 1x5 stale
      - series: verdict_object_status{instance="b",namespace="shop",kind="Deployment.apps",name="web",status="Degraded",reason="NotReady"}
        values: 1x5 stale
      - series: verdict_object_status{instance="a",namespace="shop",kind="Service",name="db",status="Healthy",reason="Ready"}
        values: 1x10
    alert_rule_test:
      - { alertname: VerdictObjectDegraded, eval_time: 1m }
      - alertname: VerdictObjectDegraded
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, kind: Deployment.apps, name: web }
            exp_annotations:
              summary: Deployment.apps/web has failed
              description: "For the cause and the fix: verdict check Deployment.apps/web -n shop"
      - { alertname: VerdictObjectDegraded, eval_time: 7m }

  - name: only Progressing alerts for its length
    interval: 5m
    input_series:
      - series: verdict_object_status_seconds{kind="Job.batch",name="import",status="Progressing"}
        values: 21000+300x4
      - series: verdict_object_status_seconds{kind="Service",name="db",status="Healthy"}
        values: 90000+300x4
    alert_rule_test:
      - { alertname: VerdictObjectProgressingForLong, eval_time: 5m }
      - alertname: VerdictObjectProgressingForLong
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: info, kind: Job.batch, name: import }
            exp_annotations: { summary: Job.batch/import has been Progressing for 6h 5m 0s }

  - name: a cluster is disconnected only when every replica is
    interval: 1m
    input_series:
      - { series: 'verdict_cluster_up{instance="a",context="east"}', values: 0+0x16 }
      - { series: 'verdict_cluster_up{instance="b",context="east"}', values: 1x9 0+0x6 }
    alert_rule_test:
      - { alertname: VerdictOutOfTouch, eval_time: 9m }
      - alertname: VerdictOutOfTouch
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, context: east }
            exp_annotations: { summary: "Verdict is disconnected from its cluster, so failures there raise no alert" }

  - name: a kind that cannot be listed alerts once it lasts
    interval: 5m
    input_series:
      - { series: 'verdict_cluster_warnings{instance="a",context="east"}', values: 1x8 }
      - { series: 'verdict_cluster_warnings{instance="a",context="west"}', values: 1x3 0x4 }
    alert_rule_test:
      - { alertname: VerdictPartlyBlind, eval_time: 15m }
      - alertname: VerdictPartlyBlind
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: info, context: east }
            exp_annotations:
              summary: Verdict cannot list some kinds, so their failures raise no alert; its page names them

  - name: a target that fails, and then vanishes, alerts throughout
    interval: 1m
    input_series:
      - { series: 'up{job="verdict",instance="a"}', values: 1x9 0+0x9 stale }
    alert_rule_test:
      - { alertname: VerdictDown, eval_time: 9m }
      - alertname: VerdictDown
        eval_time: 16m
        exp_alerts: &down
          - exp_labels: { severity: critical, job: verdict }
            exp_annotations: { summary: "No replica of Verdict can be scraped, so failures raise no alert" }
      - { alertname: VerdictDown, eval_time: 22m, exp_alerts: *down }

  - name: an Alertmanager that no replica reaches alerts
    interval: 1m
    input_series:
      - series: verdict_alertmanager_up{instance="a",alertmanager="http://one:9093"}
        values: 0x10
      - series: verdict_alertmanager_up{instance="a",alertmanager="http://two:9093"}
        values: 1x10
    alert_rule_test:
      - alertname: VerdictCannotSendAlerts
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, alertmanager: "http://one:9093" }
            exp_annotations:
              summary: Verdict cannot send its alerts to http://one:9093
