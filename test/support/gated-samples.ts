// Objects that use one gated field each, and that a server with all gates on accepts.
import { crd, objectOf, service, text } from './samples.js';

const object = (apiVersion, kind, fields, name = 'sample') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...fields,
});
const labels = { app: 'web' };
const selector = { matchLabels: labels };
const web = { name: 'web', image: 'web' };

const inContainer = (fields, pod = {}) => ({ containers: [{ ...web, ...fields }], ...pod });
const inVolume = (source) => ({ volumes: [{ name: 'data', ...source }] });
const projected = (source) => inVolume({ projected: { sources: [source] } });
const spread = (fields) => ({
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey: 'zone',
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: selector,
      ...fields,
    },
  ],
});
const apart = (fields) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'zone', labelSelector: selector, ...fields },
      ],
    },
  },
});

const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const backup = { apiGroup: 'example.com', kind: 'Backup', name: 'nightly' };
const CLAIMS = [
  { volumeAttributesClassName: 'fast' },
  { dataSourceRef: backup },
  { dataSourceRef: { ...backup, namespace: 'other' } },
].map((fields) => ({ ...claim, ...fields }));

const restartRules = [{ action: 'Restart', exitCodes: { operator: 'In', values: [42] } }];
const appArmorProfile = { type: 'RuntimeDefault' };
const resizePolicy = [{ resourceName: 'cpu', restartPolicy: 'NotRequired' }];
const PODS = [
  { hostnameOverride: 'web' },
  { hostUsers: false },
  { resources: { limits: { memory: '256Mi' } } },
  { schedulingGates: [{ name: 'wait' }] },
  { securityContext: { appArmorProfile } },
  { securityContext: { seLinuxChangePolicy: 'Recursive' } },
  { securityContext: { supplementalGroupsPolicy: 'Strict' } },
  apart({ matchLabelKeys: ['tier'] }),
  apart({ mismatchLabelKeys: ['tier'] }),
  spread({ matchLabelKeys: ['tier'] }),
  spread({ minDomains: 3 }),
  spread({ nodeAffinityPolicy: 'Ignore', nodeTaintsPolicy: 'Honor' }),
  { initContainers: [{ ...web, name: 'side', restartPolicy: 'Always' }] },
  { initContainers: [{ ...web, name: 'init', restartPolicy: 'Never', restartPolicyRules: restartRules }] },
  inContainer({ restartPolicy: 'Never', restartPolicyRules: restartRules }),
  { initContainers: [{ ...web, name: 'init', restartPolicy: 'OnFailure' }] },
  inContainer({ restartPolicy: 'Always' }),
  inContainer({ resizePolicy }),
  inContainer(
    { resources: { claims: [{ name: 'gpu' }] } },
    { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] },
  ),
  inContainer(
    { resources: { claims: [{ name: 'gpu' }] } },
    { resourceClaims: [{ name: 'gpu', source: { resourceClaimName: 'gpu' } }] },
  ),
  inContainer({ lifecycle: { stopSignal: 'SIGINT' } }, { os: { name: 'linux' } }),
  inContainer({ lifecycle: { preStop: { sleep: { seconds: 5 } } } }),
  inContainer({ securityContext: { appArmorProfile } }),
  inContainer({ securityContext: { procMount: 'Unmasked' } }, { hostUsers: false }),
  inContainer(
    { env: [{ name: 'A', valueFrom: { fileKeyRef: { volumeName: 'data', path: 'env', key: 'A' } } }] },
    inVolume({ emptyDir: {} }),
  ),
  inContainer(
    { volumeMounts: [{ name: 'data', mountPath: '/data', readOnly: true, recursiveReadOnly: 'Enabled' }] },
    inVolume({ emptyDir: {} }),
  ),
  inVolume({ image: { reference: 'data' } }),
  projected({ clusterTrustBundle: { name: 'roots', path: 'roots.pem' } }),
  projected({
    podCertificate: { signerName: 'example.com/pods', keyType: 'ED25519', credentialBundlePath: 'pod.pem' },
  }),
  ...CLAIMS.map((spec) => inVolume({ ephemeral: { volumeClaimTemplate: { spec } } })),
];

const templateOf = (pod = {}) => ({ metadata: { labels }, spec: { containers: [web], ...pod } });
const statefulSet = (fields) =>
  object('apps/v1', 'StatefulSet', {
    spec: { serviceName: 'web', selector, template: templateOf(), ...fields },
  });

function jobs(fields, pod = {}) {
  const spec = { template: templateOf({ restartPolicy: 'Never', ...pod }), ...fields };
  return [
    object('batch/v1', 'Job', { spec }),
    object('batch/v1', 'CronJob', { spec: { schedule: '@daily', jobTemplate: { spec } } }),
  ];
}

function workloads(pod) {
  const template = templateOf(pod);
  return [
    object('v1', 'Pod', { spec: template.spec }),
    object('v1', 'PodTemplate', { template }),
    object('v1', 'ReplicationController', { spec: { template } }),
    ...['Deployment', 'DaemonSet', 'ReplicaSet'].map((kind) =>
      object('apps/v1', kind, { spec: { selector, template } }),
    ),
    statefulSet({ template }),
    ...jobs({}, pod),
  ];
}

const indexed = { completionMode: 'Indexed', completions: 3 };
const JOBS = [
  { ...indexed, backoffLimitPerIndex: 1, maxFailedIndexes: 2 },
  { ...indexed, successPolicy: { rules: [{ succeededCount: 1 }] } },
  { managedBy: 'example.com/queue' },
  { podFailurePolicy: { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [42] } }] } },
  { podReplacementPolicy: 'Failed' },
];

const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const autoscaler = (fields) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', {
    spec: { scaleTargetRef, maxReplicas: 3, ...fields },
  });
const containerResource = {
  name: 'cpu',
  container: 'web',
  target: { type: 'Utilization', averageUtilization: 50 },
};

const csi = { driver: 'example.com', volumeHandle: 'disk' };
const volume = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, csi };
const driver = (spec) => object('storage.k8s.io/v1', 'CSIDriver', { spec });

const endpoints = (hints) =>
  object('discovery.k8s.io/v1', 'EndpointSlice', {
    addressType: 'IPv4',
    endpoints: [{ addresses: ['192.0.2.1'], hints }],
  });

const gpu = { deviceClassName: 'gpu' };
const tolerations = [{ key: 'example.com/hot', operator: 'Exists' }];
const capacity = { requests: { memory: '1Gi' } };
const DEVICES = [
  ...[{ adminAccess: true }, { tolerations }, { capacity }].map((fields) => ({
    requests: [{ name: 'one', exactly: { ...gpu, ...fields } }],
  })),
  { requests: [{ name: 'one', firstAvailable: [{ name: 'big', ...gpu, tolerations, capacity }] }] },
  { requests: [{ name: 'one', exactly: gpu }], constraints: [{ distinctAttribute: 'example.com/card' }] },
];

const webhook = {
  name: 'sample.example.com',
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  clientConfig: { url: 'https://127.0.0.1' },
  matchConditions: [{ name: 'always', expression: 'true' }],
};

function selectable() {
  const definition = crd({ v1: objectOf({ colour: text }) });
  definition.spec.versions[0].selectableFields = [{ jsonPath: '.spec.colour' }];
  return definition;
}

export const GATED_SAMPLES = [
  ...PODS.flatMap(workloads),
  ...JOBS.flatMap((fields) => jobs(fields)),
  ...CLAIMS.flatMap((spec) => [
    object('v1', 'PersistentVolumeClaim', { spec }),
    statefulSet({ volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] }),
  ]),
  statefulSet({ ordinals: { start: 1 } }),
  statefulSet({ persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } }),
  statefulSet({ updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 3 } } }),
  autoscaler({ behavior: { scaleUp: { tolerance: '50m' } } }),
  autoscaler({ metrics: [{ type: 'ContainerResource', containerResource }] }),
  object('policy/v1', 'PodDisruptionBudget', {
    spec: { selector, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
  }),
  object('v1', 'PersistentVolume', { spec: { ...volume, volumeAttributesClassName: 'fast' } }),
  driver({ seLinuxMount: true }),
  driver({ nodeAllocatableUpdatePeriodSeconds: 60 }),
  service({ trafficDistribution: 'PreferClose' }),
  endpoints({ forZones: [{ name: 'north' }] }),
  endpoints({ forNodes: [{ name: 'node' }] }),
  ...DEVICES.flatMap((devices) => [
    object('resource.k8s.io/v1', 'ResourceClaim', { spec: { devices } }),
    object('resource.k8s.io/v1', 'ResourceClaimTemplate', { spec: { spec: { devices } } }),
  ]),
  object('resource.k8s.io/v1', 'DeviceClass', { spec: { extendedResourceName: 'example.com/gpu' } }),
  object('coordination.k8s.io/v1', 'Lease', {
    spec: { strategy: 'OldestEmulationVersion', preferredHolder: 'one' },
  }),
  ...['Mutating', 'Validating'].map((type) =>
    object('admissionregistration.k8s.io/v1', `${type}WebhookConfiguration`, { webhooks: [webhook] }),
  ),
  selectable(),
  crd({
    v1: objectOf(
      { colour: text },
      { 'x-kubernetes-validations': [{ rule: 'oldSelf == oldSelf', optionalOldSelf: true }] },
    ),
  }),
];
