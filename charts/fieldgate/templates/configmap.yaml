apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fieldgate.metadata" (list . "") | nindent 2 }}
data:
  fieldgate.yaml: |
    {{- include "fieldgate.configuration" . | nindent 4 }}
