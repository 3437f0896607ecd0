{{- if eq .Values.tls.source "cert-manager" }}
{{- $name := include "fieldgate.fullname" . }}
{{- if not .Values.tls.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "fieldgate.metadata" (list . "-self") | nindent 2 }}
spec:
  selfSigned: {}
---
# A CA of its own keeps caBundle valid while the serving certificate is renewed.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "fieldgate.metadata" (list . "-root") | nindent 2 }}
spec:
  isCA: true
  commonName: fieldgate CA
  secretName: {{ $name }}-root
  duration: 87600h
  privateKey: { algorithm: ECDSA, rotationPolicy: Never }
  issuerRef: { kind: Issuer, name: {{ $name }}-self }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "fieldgate.metadata" (list . "") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-root
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "fieldgate.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ $name }}-tls
  dnsNames: [{{ include "fieldgate.host" . }}]
  privateKey: { algorithm: ECDSA }
  issuerRef:
    {{- .Values.tls.certManager.issuerRef | default (dict "kind" "Issuer" "name" $name) | toYaml | nindent 4 }}
{{- end }}
