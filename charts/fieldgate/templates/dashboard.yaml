{{- if and .Values.metrics.enabled .Values.metrics.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fieldgate.metadata" (list . "-grafana" .Values.metrics.dashboard.labels) | nindent 2 }}
data:
  fieldgate.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
