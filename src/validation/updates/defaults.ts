// What the API server fills in where a built-in object gives nothing. `test/e2e/defaults.test.ts` holds this to a server.
import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { shortName, type Schema } from '../../schema/schema.js';
import { isSet, textOf } from '../builtin/go-values.js';

/** A function gets the map that the field is in. */
type Default = Json | ((owner: JsonObject) => Json | undefined);

function pullPolicyOf(image: Json | undefined): string {
  const [name = '', digest] = textOf(image).split('@');
  const tag = /:([^/:]*)$/.exec(name)?.[1] ?? (name === '' || digest !== undefined ? '' : 'latest');
  return tag === 'latest' ? 'Always' : 'IfNotPresent';
}

const container: Record<string, Default> = {
  imagePullPolicy: ({ image }) => pullPolicyOf(image),
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
};
const files = { defaultMode: 0o644 };

const DEFAULTS: Record<string, Record<string, Default> | undefined> = {
  PodSpec: {
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    terminationGracePeriodSeconds: 30,
    serviceAccount: ({ serviceAccountName }) => serviceAccountName,
  },
  Container: container,
  EphemeralContainer: container,
  ContainerPort: { protocol: 'TCP' },
  Probe: { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  HTTPGetAction: { path: '/', scheme: 'HTTP' },
  GRPCAction: { service: '' },
  ObjectFieldSelector: { apiVersion: 'v1' },
  ResourceFieldSelector: { divisor: '0' },
  FileKeySelector: { optional: false },
  SecretVolumeSource: files,
  ConfigMapVolumeSource: files,
  DownwardAPIVolumeSource: files,
  ProjectedVolumeSource: files,
  ServiceAccountTokenProjection: { expirationSeconds: 3600 },
  HostPathVolumeSource: { type: '' },
  ImageVolumeSource: { pullPolicy: ({ reference }) => pullPolicyOf(reference) },
  ISCSIVolumeSource: { iscsiInterface: 'default' },
  RBDVolumeSource: { pool: 'rbd', user: 'admin', keyring: '/etc/ceph/keyring' },
  AzureDiskVolumeSource: { cachingMode: 'ReadWrite', kind: 'Shared', fsType: 'ext4', readOnly: false },
  ScaleIOVolumeSource: { storageMode: 'ThinProvisioned', fsType: 'xfs' },
  PersistentVolumeClaimSpec: { volumeMode: 'Filesystem' },

  DeploymentSpec: { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 },
  DeploymentStrategy: { type: 'RollingUpdate' },
  RollingUpdateDeployment: { maxSurge: '25%', maxUnavailable: '25%' },
  ReplicaSetSpec: { replicas: 1 },
  DaemonSetSpec: { revisionHistoryLimit: 10 },
  DaemonSetUpdateStrategy: { type: 'RollingUpdate' },
  RollingUpdateDaemonSet: { maxSurge: 0, maxUnavailable: 1 },
  StatefulSetSpec: { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: 'OrderedReady' },
  StatefulSetOrdinals: { start: 0 },
  StatefulSetUpdateStrategy: { type: 'RollingUpdate' },
  RollingUpdateStatefulSetStrategy: { partition: 0, maxUnavailable: 1 },
  StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
  JobSpec: {
    completions: ({ parallelism }) => (isSet(parallelism) ? undefined : 1),
    parallelism: 1,
    backoffLimit: ({ backoffLimitPerIndex }) => (isSet(backoffLimitPerIndex) ? 2 ** 31 - 1 : 6),
    completionMode: 'NonIndexed',
    manualSelector: false,
    suspend: false,
    podReplacementPolicy: ({ podFailurePolicy }) => (podFailurePolicy ? 'Failed' : 'TerminatingOrFailed'),
  },
  PodFailurePolicyOnPodConditionsPattern: { status: 'True' },
  CronJobSpec: {
    concurrencyPolicy: 'Allow',
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  },

  ServiceSpec: {
    type: 'ClusterIP',
    sessionAffinity: 'None',
    internalTrafficPolicy: 'Cluster',
    externalTrafficPolicy: 'Cluster',
    allocateLoadBalancerNodePorts: true,
  },
  ServicePort: { protocol: 'TCP', targetPort: ({ port }) => port },
  ClientIPConfig: { timeoutSeconds: 10_800 },
  NetworkPolicyPort: { protocol: 'TCP' },
  Secret: { type: 'Opaque' },
  NetworkPolicySpec: {
    policyTypes: ({ egress }) => (isSet(valueAt(egress, 0)) ? ['Ingress', 'Egress'] : ['Ingress']),
  },
  HorizontalPodAutoscalerSpec: {
    minReplicas: 1,
    targetCPUUtilizationPercentage: 80,
    metrics: [
      {
        type: 'Resource',
        resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } },
      },
    ],
  },
  Subject: {
    apiGroup: ({ kind }) => (kind === 'User' || kind === 'Group' ? 'rbac.authorization.k8s.io' : undefined),
  },
  RoleRef: { apiGroup: 'rbac.authorization.k8s.io' },
  StorageClass: { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' },
};

/** Their defaults differ with what lies outside the map: the direction of scaling, or the type of the strategy. */
const ALL_MAY_BE_DEFAULTS = new Set<string | undefined>(['HPAScalingRules', 'RollingUpdateDaemonSet']);

const DAEMON_SET_GENERATION = 'deprecated.daemonset.template.generation';

/** The value that a field gets if `owner` leaves it out. A map of defaults is not listed, only its fields. */
export function defaultOf(schema: Schema, owner: JsonObject, field: string): Json | undefined {
  const listed = valueAt(DEFAULTS[shortName(schema) ?? ''], field) as Default | undefined;
  return typeof listed === 'function' ? listed(owner) : (listed ?? schema.properties?.get(field)?.default);
}

/** Whether the server may have put this field into a stored map, at a time when the map may have held less. */
export function mayBeDefault(schema: Schema, owner: JsonObject, field: string): boolean {
  const value = owner[field];
  if (value === null || field === DAEMON_SET_GENERATION || ALL_MAY_BE_DEFAULTS.has(shortName(schema)))
    return true;
  // Go writes out a required field even if it is unset.
  if (!value && schema.required?.includes(field)) return true;
  if (isObject(value)) {
    const child = schema.properties?.get(field);
    return Object.keys(value).every((key) => child !== undefined && mayBeDefault(child, value, key));
  }
  return [owner, {}].some((around) => isDeepStrictEqual(value, defaultOf(schema, around, field)));
}
