rule_files: [../../charts/fieldgate/monitoring/alerts.yaml]
tests:
  - name: all is well
    interval: 1m
    input_series:
      - { series: 'fieldgate_watch_up{resource="namespaces"}', values: 1x90 }
      - { series: 'fieldgate_watch_last_contact_timestamp_seconds{resource="namespaces"}', values: 0+60x90 }
      - { series: 'fieldgate_unchecked_total{origin="release",cause="limit"}', values: 3x90 }
      - { series: 'fieldgate_certificate_expiry_timestamp_seconds{certificate="ca"}', values: 9000000x90 }
      - { series: 'apiserver_admission_webhook_fail_open_count{name="releases.fieldgate.dev"}', values: 2x90 }
      - { series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: 0+1x90 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 80m, exp_samples: [] }
  - name: all is not well
    interval: 1m
    input_series:
      - { series: 'fieldgate_watch_last_contact_timestamp_seconds{resource="namespaces"}', values: 0x90 }
      - { series: 'fieldgate_unchecked_total{origin="release",cause="limit"}', values: 0x75 1x15 }
      - { series: 'fieldgate_certificate_expiry_timestamp_seconds{certificate="ca"}', values: 90000x90 }
      - {
          series: 'apiserver_admission_webhook_fail_open_count{name="releases.fieldgate.dev"}',
          values: _x78 1x10,
        }
      - {
          series: 'apiserver_admission_webhook_fail_open_count{name="objects.fieldgate.dev"}',
          values: 0+1x90,
        }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="FieldgateFailingOpen"}', value: 2 }
          - { labels: '{alertname="FieldgateDown"}', value: 1 }
          - { labels: '{alertname="FieldgateUnchecked"}', value: 1 }
          - { labels: '{alertname="FieldgateWatchStale"}', value: 1 }
          - { labels: '{alertname="FieldgateCertificateExpiring"}', value: 1 }
