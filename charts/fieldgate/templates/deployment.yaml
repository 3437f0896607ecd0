{{- $name := include "fieldgate.fullname" . }}
{{- $port := ternary .Values.hostNetworkPort .Values.port .Values.hostNetwork }}
{{- $selfManaged := eq .Values.tls.source "self-managed" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fieldgate.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate:
      # On the host's network a new pod needs a free node, and there may be none.
      maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "fieldgate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fieldgate.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        checksum/configuration: {{ include "fieldgate.configuration" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- include "fieldgate.placement" . | trim | nindent 6 }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "fieldgate.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: fieldgate
          image: {{ include "fieldgate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --host=$(POD_IP)
            - --port={{ $port }}
            - --mode={{ include "fieldgate.mode" . }}
            - --config=/etc/fieldgate/configuration/fieldgate.yaml
            - --log-level={{ .Values.logLevel }}
            - --shutdown-delay=5
            {{- if not (include "fieldgate.readsObjects" .) }}
            - --no-read-objects
            {{- end }}
            {{- if .Values.metrics.enabled }}
            - --metrics-port={{ .Values.metrics.port }}
            {{- end }}
            {{- if include "fieldgate.patchesWebhook" . }}
            - --webhook-configuration={{ $name }}
            {{- end }}
            {{- if include "fieldgate.maintainsRules" . }}
            - --maintain-object-rules
            {{- end }}
            {{- if $selfManaged }}
            - --ca-secret={{ .Release.Namespace }}/{{ $name }}-ca
            - --dns-name={{ include "fieldgate.host" . }}
            {{- else }}
            - --tls-cert-file=/etc/fieldgate/tls/tls.crt
            - --tls-key-file=/etc/fieldgate/tls/tls.key
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: https
              containerPort: {{ $port }}
            {{- if .Values.metrics.enabled }}
            - name: metrics
              containerPort: {{ .Values.metrics.port }}
            {{- end }}
          # There is no certificate to answer with until the API server has been reached.
          startupProbe:
            httpGet: { path: /livez, port: https, scheme: HTTPS }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /livez, port: https, scheme: HTTPS }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - name: configuration
              mountPath: /etc/fieldgate/configuration
              readOnly: true
            {{- if not $selfManaged }}
            - name: tls
              mountPath: /etc/fieldgate/tls
              readOnly: true
            {{- end }}
      volumes:
        - name: configuration
          configMap:
            name: {{ $name }}
        {{- if eq .Values.tls.source "secret" }}
        - name: tls
          secret:
            secretName: {{ required "tls.secret.name is needed with tls.source=secret" .Values.tls.secret.name | quote }}
        {{- else if not $selfManaged }}
        - name: tls
          secret:
            secretName: {{ $name }}-tls
        {{- end }}
