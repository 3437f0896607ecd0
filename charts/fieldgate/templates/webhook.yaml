{{- $name := include "fieldgate.fullname" . }}
{{- $key := "'kubectl.kubernetes.io/last-applied-configuration'" }}
{{- $newAnnotation := printf "object.?metadata.?annotations[?%s].orValue('') != '' && (oldObject == null || oldObject.?metadata.?annotations[?%s].orValue('') != object.metadata.annotations[%s])" $key $key $key }}
{{- /* Flux names a release <targetNamespace>-<name> unless told otherwise. */}}
{{- $owners := list .Release.Name (trimPrefix (printf "%s-" .Release.Namespace) .Release.Name) .Values.webhook.ownerName | compact | uniq }}
{{- $notOwner := printf "!(request.kind.group in ['helm.toolkit.fluxcd.io', 'argoproj.io'] && request.kind.kind in ['HelmRelease', 'Application'] && object.?metadata.?name.orValue('') in %s)" (toJson $owners) }}
{{- $notOff := list (dict "key" "fieldgate/mode" "operator" "NotIn" "values" (list "off")) }}

{{- /* Takes the root context and the entry's own namespace expressions. */}}
{{- define "fieldgate.entry" }}
{{- $root := first . }}
{{- $webhook := $root.Values.webhook }}
{{- $namespaces := last . }}
{{- if eq $webhook.failurePolicy "Fail" }}
{{- $spared := list "kube-system" $root.Release.Namespace | uniq }}
{{- $namespaces = append $namespaces (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $spared) }}
{{- end }}
{{- $objects := list (dict "key" "app.kubernetes.io/name" "operator" "NotIn" "values" (list "fieldgate")) -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
failurePolicy: {{ $webhook.failurePolicy }}
clientConfig:
  service:
    name: {{ include "fieldgate.fullname" $root }}
    namespace: {{ $root.Release.Namespace | quote }}
    port: {{ $root.Values.port }}
    path: /validate
  {{- if eq $root.Values.tls.source "secret" }}
  caBundle: {{ required "tls.secret.caBundle is needed with tls.source=secret" $root.Values.tls.secret.caBundle | b64enc }}
  {{- end }}
{{- range $field, $own := dict "namespaceSelector" $namespaces "objectSelector" $objects }}
{{- $selector := index $webhook $field | default dict | deepCopy }}
{{- with concat $own ($selector.matchExpressions | default list) }}
{{- $_ := set $selector "matchExpressions" . }}
{{- end }}
{{- with $selector }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "fieldgate.labels" (list .) | nindent 4 }}
  annotations:
    # AKS would otherwise rewrite the namespace selectors.
    admissions.enforcer/disabled: "true"
    {{- if eq .Values.tls.source "cert-manager" }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
    {{- end }}
    {{- with .Values.webhook.annotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
webhooks:
  # A record's namespace may be off while the one that it installs into is not.
  - name: releases.fieldgate.dev
    {{- include "fieldgate.entry" (list . list) | nindent 4 }}
    {{- /* With --reuse-values, the values of an earlier chart lack it. A record never gets less than other writes. */}}
    timeoutSeconds: {{ max (.Values.webhook.releaseTimeoutSeconds | default 15) .Values.webhook.timeoutSeconds }}
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: [secrets, configmaps]
        scope: Namespaced
    matchConditions:
      - name: pending-release-record
        expression: >-
          object.metadata.?labels.?status.orValue('') in ['pending-install', 'pending-upgrade'] &&
          (request.kind.kind == 'ConfigMap' ? object.metadata.?labels.?owner.orValue('') == 'helm' : object.?type.orValue('') == 'helm.sh/release.v1')
      - name: not-its-own-release
        expression: object.metadata.?labels.?name.orValue('') != '{{ .Release.Name }}'
  - name: annotations.fieldgate.dev
    {{- include "fieldgate.entry" (list . $notOff) | nindent 4 }}
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    rules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["*"]
        scope: "*"
    matchConditions:
      - name: new-last-applied-annotation
        expression: {{ $newAnnotation | quote }}
      - name: not-its-own-installer
        expression: {{ $notOwner | quote }}
  - name: objects.fieldgate.dev
    {{- include "fieldgate.entry" (list . $notOff) | nindent 4 }}
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- with .Values.webhook.objectKinds }}
    rules:
      {{- range . }}
      - apiGroups: {{ toJson .apiGroups }}
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: {{ toJson .resources }}
        scope: "*"
      {{- end }}
    {{- end }}
    matchConditions:
      # The entry above has sent such a request already, and one review covers both origins.
      - name: no-new-last-applied-annotation
        expression: {{ printf "!(%s)" $newAnnotation | quote }}
      - name: not-its-own-installer
        expression: {{ $notOwner | quote }}
