{{- define "fieldgate.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-fieldgate" .Release.Name) (contains "fieldgate" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "fieldgate.selector" -}}
app.kubernetes.io/name: fieldgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: webhook
{{- end }}

{{/* Takes the root context and any extra labels. The chart's own win, since selectors rest on them. */}}
{{- define "fieldgate.labels" -}}
{{- $root := first . -}}
{{- $labels := include "fieldgate.selector" $root | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $root.Chart.AppVersion -}}
{{- $_ = set $labels "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- range append (rest .) $root.Values.commonLabels }}{{ $labels = merge $labels (. | default dict) }}{{ end -}}
{{- toYaml $labels -}}
{{- end }}

{{/* Takes the root context, a suffix for the name, and any extra labels. */}}
{{- define "fieldgate.metadata" -}}
{{- $root := first . -}}
name: {{ include "fieldgate.fullname" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "fieldgate.labels" (prepend (slice . 2) $root) | nindent 2 }}
{{- end }}

{{- define "fieldgate.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{- define "fieldgate.host" -}}
{{ include "fieldgate.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* To Helm an unquoted off is false. */}}
{{- define "fieldgate.mode" -}}
{{ .Values.mode | default "off" }}
{{- end }}

{{- define "fieldgate.configuration" -}}
{{- dict "rules" (.Values.rules | default dict) "exemptions" (.Values.exemptions | default list) "ignoreMutators" (.Values.ignoreMutators | default list) | toYaml }}
{{- end }}

{{/* With --reuse-values, the values of an earlier chart have no rbac at all. */}}
{{- define "fieldgate.readsObjects" -}}
{{- if dig "rbac" "readObjects" true .Values.AsMap }}true{{ end }}
{{- end }}

{{- define "fieldgate.maintainsRules" -}}
{{- if not (kindIs "slice" .Values.webhook.objectKinds) }}true{{ end }}
{{- end }}

{{- define "fieldgate.patchesWebhook" -}}
{{- if or (eq .Values.tls.source "self-managed") (include "fieldgate.maintainsRules" .) }}true{{ end }}
{{- end }}

{{/* What the webhook's pods and the test pod share. */}}
{{- define "fieldgate.placement" -}}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with index $.Values $field }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- end }}
