{{- if eq .Values.tls.source "self-managed" }}
{{- $name := include "fieldgate.fullname" . }}
# The first replica fills this.
apiVersion: v1
kind: Secret
metadata:
  {{- include "fieldgate.metadata" (list . "-ca") | nindent 2 }}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "fieldgate.metadata" (list . "") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-ca]
    # With a name, create allows only an apply of that one Secret, should it be deleted.
    verbs: [list, watch, patch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "fieldgate.metadata" (list . "") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
