groups:
  - name: fieldgate
    rules:
      # The API server creates these series at the first failure, so a new one counts as an increase.
      - alert: FieldgateFailingOpen
        expr: |
          sum by (name) (
            increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]fieldgate[.]dev"}[10m]) > 0
            or (apiserver_admission_webhook_fail_open_count{name=~".+[.]fieldgate[.]dev"}
              unless apiserver_admission_webhook_fail_open_count offset 10m)
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: The API server cannot reach fieldgate, and lets deploys through unchecked.
      - alert: FieldgateDown
        expr: absent(fieldgate_watch_up)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No fieldgate replica reports metrics.
      - alert: FieldgateUnchecked
        expr: sum by (origin, cause) (increase(fieldgate_unchecked_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: fieldgate could not check some objects. Its log names them.
      - alert: FieldgateWatchStale
        expr: time() - fieldgate_watch_last_contact_timestamp_seconds > 120
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A fieldgate replica has lost a watch on the API server.
      - alert: FieldgateCertificateExpiring
        expr: fieldgate_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A certificate of fieldgate ends within a week.
