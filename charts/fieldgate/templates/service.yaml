apiVersion: v1
kind: Service
metadata:
  {{- include "fieldgate.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "fieldgate.selector" . | nindent 4 }}
  ports:
    - name: https
      port: {{ .Values.port }}
      targetPort: https
    {{- if .Values.metrics.enabled }}
    - name: metrics
      port: {{ .Values.metrics.port }}
      targetPort: metrics
    {{- end }}
