# Generated from charts/fieldgate by `npm run deploy`. Change it with a patch in kustomization.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: fieldgate
  labels:
    app.kubernetes.io/name: fieldgate
    pod-security.kubernetes.io/enforce: restricted
---
# Source: fieldgate/templates/poddisruptionbudget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fieldgate
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: fieldgate
      app.kubernetes.io/instance: "fieldgate"
      app.kubernetes.io/component: webhook
---
# Source: fieldgate/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fieldgate
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
---
# Source: fieldgate/templates/tls-self-managed.yaml
# The first replica fills this.
apiVersion: v1
kind: Secret
metadata:
  name: fieldgate-ca
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
type: Opaque
---
# Source: fieldgate/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: fieldgate
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
data:
  fieldgate.yaml: |
    exemptions: []
    ignoreMutators: []
    rules: {}
---
# Source: fieldgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fieldgate
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, mutatingadmissionpolicies]
    verbs: [list]
  # For the feature gates.
  - nonResourceURLs: [/metrics]
    verbs: [get]
  # To tell whether the deployer may write an object, and what a hook may do. It stores nothing.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # The status subresource gives the whole object. Secrets and ConfigMaps have none.
  - apiGroups: ["*"]
    resources: ["*/status"]
    verbs: [get]
  - apiGroups: [""]
    resources: [services, persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles, rolebindings, clusterrolebindings]
    verbs: [get]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [fieldgate]
    verbs: [list, watch, patch]
---
# Source: fieldgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fieldgate
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fieldgate
subjects:
  - kind: ServiceAccount
    name: fieldgate
    namespace: "fieldgate"
---
# Source: fieldgate/templates/tls-self-managed.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fieldgate
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [fieldgate-ca]
    # With a name, create allows only an apply of that one Secret, should it be deleted.
    verbs: [list, watch, patch, create]
---
# Source: fieldgate/templates/tls-self-managed.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fieldgate
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fieldgate
subjects:
  - kind: ServiceAccount
    name: fieldgate
    namespace: "fieldgate"
---
# Source: fieldgate/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: fieldgate
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/instance: "fieldgate"
    app.kubernetes.io/component: webhook
  ports:
    - name: https
      port: 10250
      targetPort: https
    - name: metrics
      port: 10264
      targetPort: metrics
---
# Source: fieldgate/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fieldgate
  namespace: "fieldgate"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      # On the host's network a new pod needs a free node, and there may be none.
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fieldgate
      app.kubernetes.io/instance: "fieldgate"
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/instance: fieldgate
        app.kubernetes.io/name: fieldgate
        app.kubernetes.io/version: 0.1.0
      annotations:
        checksum/configuration: "e4d28e1b70923b78eaa02569ffa8fe8002cd7d89342b861ad58d512e33713a5b"
    spec:
      serviceAccountName: fieldgate
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: fieldgate
              app.kubernetes.io/instance: "fieldgate"
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: fieldgate
              app.kubernetes.io/instance: "fieldgate"
              app.kubernetes.io/component: webhook
      containers:
        - name: fieldgate
          image: "fieldgate:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --host=$(POD_IP)
            - --port=10250
            - --mode=deny
            - --config=/etc/fieldgate/configuration/fieldgate.yaml
            - --log-level=info
            - --shutdown-delay=5
            - --metrics-port=10264
            - --webhook-configuration=fieldgate
            - --maintain-object-rules
            - --ca-secret=fieldgate/fieldgate-ca
            - --dns-name=fieldgate.fieldgate.svc
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: https
              containerPort: 10250
            - name: metrics
              containerPort: 10264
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
            limits:
              memory: 768Mi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - name: configuration
              mountPath: /etc/fieldgate/configuration
              readOnly: true
      volumes:
        - name: configuration
          configMap:
            name: fieldgate
---
# Source: fieldgate/templates/webhook.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: fieldgate
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/instance: fieldgate
    app.kubernetes.io/name: fieldgate
    app.kubernetes.io/version: 0.1.0
  annotations:
    # AKS would otherwise rewrite the namespace selectors.
    admissions.enforcer/disabled: "true"
webhooks:
  # A record's namespace may be off while the one that it installs into is not.
  - name: releases.fieldgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    clientConfig:
      service:
        name: fieldgate
        namespace: "fieldgate"
        port: 10250
        path: /validate
    objectSelector:
      matchExpressions:
      - key: app.kubernetes.io/name
        operator: NotIn
        values:
        - fieldgate
    timeoutSeconds: 15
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
        expression: object.metadata.?labels.?name.orValue('') != 'fieldgate'
  - name: annotations.fieldgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    clientConfig:
      service:
        name: fieldgate
        namespace: "fieldgate"
        port: 10250
        path: /validate
    namespaceSelector:
      matchExpressions:
      - key: fieldgate/mode
        operator: NotIn
        values:
        - "off"
    objectSelector:
      matchExpressions:
      - key: app.kubernetes.io/name
        operator: NotIn
        values:
        - fieldgate
    timeoutSeconds: 5
    rules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: ["*"]
        scope: "*"
    matchConditions:
      - name: new-last-applied-annotation
        expression: "object.?metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') != '' && (oldObject == null || oldObject.?metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') != object.metadata.annotations['kubectl.kubernetes.io/last-applied-configuration'])"
      - name: not-its-own-installer
        expression: "!(request.kind.group in ['helm.toolkit.fluxcd.io', 'argoproj.io'] && request.kind.kind in ['HelmRelease', 'Application'] && object.?metadata.?name.orValue('') in [\"fieldgate\"])"
  - name: objects.fieldgate.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    clientConfig:
      service:
        name: fieldgate
        namespace: "fieldgate"
        port: 10250
        path: /validate
    namespaceSelector:
      matchExpressions:
      - key: fieldgate/mode
        operator: NotIn
        values:
        - "off"
    objectSelector:
      matchExpressions:
      - key: app.kubernetes.io/name
        operator: NotIn
        values:
        - fieldgate
    timeoutSeconds: 5
    matchConditions:
      # The entry above has sent such a request already, and one review covers both origins.
      - name: no-new-last-applied-annotation
        expression: "!(object.?metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') != '' && (oldObject == null || oldObject.?metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('') != object.metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']))"
      - name: not-its-own-installer
        expression: "!(request.kind.group in ['helm.toolkit.fluxcd.io', 'argoproj.io'] && request.kind.kind in ['HelmRelease', 'Application'] && object.?metadata.?name.orValue('') in [\"fieldgate\"])"
