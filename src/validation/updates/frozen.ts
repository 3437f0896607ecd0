// What an update of a built-in object may not change.
import { arrayAt, stringAt, valueAt, type JsonObject } from '../../manifest/json.js';
import { groupKindOf } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import { schemaAt, type Schema } from '../../schema/schema.js';
import { mapOf } from '../builtin/go-values.js';
import { amountOf, exceeds } from '../syntax/quantity.js';
import { firstChange } from './changes.js';

interface Versions {
  /** What the server is about to validate. */
  object: JsonObject;
  stored: JsonObject;
  schema: Schema;
}

export interface Change {
  /** The field that is frozen. */
  field: Path;
  /** Where it differs. */
  path: Path;
  /** Completes "immutable field;". */
  what: string;
  isCertain: boolean;
}

type Check = (versions: Versions) => Change | undefined;

const change = (field: Path, what: string): Change => ({ field, path: field, what, isCertain: true });

function frozen(...field: string[]): Check {
  const [parent, name] = [field.slice(0, -1), field.at(-1) ?? ''];
  return ({ object, stored, schema }) => {
    const owner = schemaAt(schema, parent);
    const [now, before] = [mapOf(valueAt(object, ...parent)), mapOf(valueAt(stored, ...parent))];
    const below = typeof owner === 'string' ? undefined : firstChange(now, before, owner, name);
    return below && { ...change(field, 'it differs from the stored object'), path: [...parent, ...below] };
  };
}

const inSpec = (...names: string[]): Check[] => names.map((name) => frozen('spec', name));

function when(applies: (versions: Versions) => boolean, check: Check): Check {
  return (versions) => (applies(versions) ? check(versions) : undefined);
}

function frozenOnceSet(name: string): Check {
  return when(({ stored }) => valueAt(stored, 'spec', name) !== undefined, frozen('spec', name));
}

/** Longer than a deploy takes from its record to its last write. */
const DEPLOY_SECONDS = 15 * 60;

// A Job that has a time to live is deleted that long after it ends, and a running one may end at any moment.
function mayExpire(job: JsonObject): boolean {
  const ttl = valueAt(job, 'spec', 'ttlSecondsAfterFinished');
  if (typeof ttl !== 'number') return false;
  const end = arrayAt(job, 'status', 'conditions').find((one) =>
    /^(Complete|Failed)$/.test(stringAt(one, 'type') ?? ''),
  );
  if (end === undefined) return ttl < DEPLOY_SECONDS && valueAt(job, 'status', 'startTime') !== undefined;
  const secondsSinceEnd = (Date.now() - Date.parse(stringAt(end, 'lastTransitionTime') ?? '')) / 1000;
  return !(ttl - secondsSinceEnd >= DEPLOY_SECONDS);
}

function whileJobLasts(check: Check): Check {
  return (versions) => {
    const found = check(versions);
    return found && { ...found, isCertain: !mayExpire(versions.stored) };
  };
}

const JOB: readonly Check[] = [
  // A suspended Job's template may be changed in part.
  when(({ stored }) => !valueAt(stored, 'spec', 'suspend'), frozen('spec', 'template')),
  when(
    ({ object }) => stringAt(object, 'spec', 'completionMode') !== 'Indexed',
    frozen('spec', 'completions'),
  ),
  ...inSpec('selector', 'completionMode', 'podFailurePolicy', 'successPolicy'),
  ...inSpec('backoffLimitPerIndex', 'managedBy'),
].map(whileJobLasts);

const typeOf = (service: JsonObject): string | undefined => stringAt(service, 'spec', 'type');

const SERVICE: readonly Check[] = [
  when(({ object }) => typeOf(object) !== 'ExternalName', frozenOnceSet('clusterIP')),
  when(
    ({ object, stored }) => typeOf(object) === 'LoadBalancer' && typeOf(stored) === 'LoadBalancer',
    frozen('spec', 'loadBalancerClass'),
  ),
  when(
    ({ object }) => Boolean(valueAt(object, 'spec', 'healthCheckNodePort')),
    frozenOnceSet('healthCheckNodePort'),
  ),
  ({ object, stored }) => {
    const needsIp = typeOf(object) === 'LoadBalancer' || typeOf(object) === 'NodePort';
    return needsIp && [object, stored].every((one) => stringAt(one, 'spec', 'clusterIP') === 'None')
      ? change(['spec', 'type'], 'the stored Service is headless, and cannot get a cluster IP')
      : undefined;
  },
];

const claimSize: Check = ({ object, stored }) => {
  const path = ['spec', 'resources', 'requests', 'storage'];
  const [now, before] = [amountOf(valueAt(object, ...path)), amountOf(valueAt(stored, ...path))];
  const capacity = amountOf(valueAt(stored, 'status', 'capacity', 'storage'));
  // A request that was never met may be taken back, as far as the capacity.
  if (exceeds(before, now) && !exceeds(now, capacity)) return change(path, 'a claim cannot shrink');
  return exceeds(now, before) && stringAt(stored, 'status', 'phase') === 'Pending'
    ? change(path, 'a claim can grow only once it is bound')
    : undefined;
};

const CHECKS = new Map<string, readonly Check[]>(
  Object.entries({
    'apps/Deployment': inSpec('selector'),
    'apps/DaemonSet': inSpec('selector'),
    'apps/ReplicaSet': inSpec('selector'),
    'apps/StatefulSet': inSpec('selector', 'serviceName', 'podManagementPolicy', 'volumeClaimTemplates'),
    'batch/Job': JOB,
    '/Service': SERVICE,
    '/PersistentVolumeClaim': [
      frozenOnceSet('storageClassName'),
      frozenOnceSet('volumeName'),
      ...inSpec('accessModes', 'volumeMode', 'selector'),
      frozen('spec', 'resources', 'limits'),
      claimSize,
    ],
    'rbac.authorization.k8s.io/RoleBinding': [frozen('roleRef')],
    'rbac.authorization.k8s.io/ClusterRoleBinding': [frozen('roleRef')],
    'storage.k8s.io/StorageClass': ['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'].map(
      (field) => frozen(field),
    ),
  }),
);

export function hasFrozenFields(type: { group: string; kind: string }): boolean {
  return CHECKS.has(groupKindOf(type));
}

export function forbiddenChanges(type: { group: string; kind: string }, versions: Versions): Change[] {
  return (CHECKS.get(groupKindOf(type)) ?? []).flatMap((check) => check(versions) ?? []);
}
