# deny, audit or "off". The namespace label fieldgate/mode overrides it.
mode: deny

# A level for any rule: error, warning or "off". For example, missing-required: "off".
rules: {}

# Findings to live with. `fieldgate scan --output exemptions` writes these.
exemptions: []

# Mutating webhooks, their configurations, or policies that mend no mistake. For what any other one matches, a value that
# the server's validation refuses is only a warning. For example, gatekeeper-mutating-webhook-configuration.
ignoreMutators: []

rbac:
  # Lets fieldgate get workloads, Services, claims, a few other kinds, and every kind with a status subresource, never
  # Secrets or ConfigMaps. Without that it cannot work out an upgrade, and only warns of what a stored object could mend.
  readObjects: true
  # API groups whose other custom resources it may get: those without a status subresource.
  readGroups: []

logLevel: info

image:
  # No image is published under this name: build one, and point this at it.
  repository: fieldgate
  # By default the chart's appVersion.
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicaCount: 2

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    # Covers both workers at the stated limits, and a full queue of records.
    memory: 768Mi

webhook:
  # Ignore lets deploys through while fieldgate is down. Fail stops them.
  failurePolicy: Ignore
  timeoutSeconds: 5
  # For a Helm release record, which is reviewed once for each deploy. Gardener rewrites more than 15.
  releaseTimeoutSeconds: 15
  # Label selectors, added to the chart's own.
  namespaceSelector: {}
  objectSelector: {}
  # The name of the HelmRelease or Application that installs fieldgate, if it is not the release's name.
  ownerName: ''
  # The kinds that can lose a field after admission, as [{apiGroups: [...], resources: [...]}].
  # With null, fieldgate works them out from the CRDs, and needs the right to patch its webhook configuration.
  objectKinds: null
  annotations: {}

tls:
  # self-managed, cert-manager or secret.
  source: self-managed
  certManager:
    # By default the chart makes a CA and an Issuer of its own. An issuer named here must supply ca.crt.
    issuerRef: {}
  secret:
    # A kubernetes.io/tls Secret for <fullname>.<namespace>.svc, and the PEM of its CA.
    name: ''
    caBundle: ''

# Private GKE clusters let the control plane reach this port.
port: 10250
# For a control plane that cannot reach pods, as on EKS with an overlay network.
hostNetwork: false
# Used in place of port with hostNetwork, where the kubelet has 10250.
hostNetworkPort: 10263

metrics:
  enabled: true
  port: 10264
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: '1'

networkPolicy:
  enabled: false
  # NetworkPolicy peers. An empty list admits everyone to that port: the API server's address is yours to give.
  webhookFrom: []
  metricsFrom: []

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

fullnameOverride: ''
commonLabels: {}
podLabels: {}
podAnnotations: {}
priorityClassName: ''
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# By default, a soft spread over nodes and zones.
topologySpreadConstraints: []

# No user id is set, so that OpenShift can choose one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
