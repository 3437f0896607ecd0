{{- /*
The pod asks the API server for a dry run of a ConfigMap whose annotation has an undeclared field.
It does so in a namespace of its own, which is in deny mode whatever the cluster's mode is.
*/}}
{{- $name := printf "%s-test" (include "fieldgate.fullname" .) }}
{{- $probed := printf "%s-probe" (include "fieldgate.fullname" .) }}
{{- define "fieldgate.testHook" -}}
annotations:
  helm.sh/hook: test
  helm.sh/hook-weight: {{ . | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $probed }}
  labels:
    {{- merge (dict "fieldgate/mode" "deny") ((.Values.webhook.namespaceSelector | default dict).matchLabels | default dict) | toYaml | nindent 4 }}
  {{- include "fieldgate.testHook" 0 | nindent 2 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  {{- include "fieldgate.testHook" 1 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $probed }}
  {{- include "fieldgate.testHook" 1 | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ $probed }}
  {{- include "fieldgate.testHook" 2 | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (dict "app.kubernetes.io/component" "test") (include "fieldgate.labels" (list .) | fromYaml) | toYaml | nindent 4 }}
  {{- include "fieldgate.testHook" 3 | nindent 2 }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ $name }}
  {{- include "fieldgate.placement" . | trim | nindent 2 }}
  containers:
    - name: probe
      image: {{ include "fieldgate.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: [probe, --namespace={{ $probed }}]
      resources:
        {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
