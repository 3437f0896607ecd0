// What an update of a built-in object may not change.
import { entriesAt, stringAt, valueAt, type JsonObject } from '../../manifest/json.js';
import { groupKindOf } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import { schemaAt, type Schema } from '../../schema/schema.js';
import { amountOf, exceeds } from '../syntax/quantity.js';
import { firstChange } from './changes.js';

export interface Update {
  written: JsonObject;
  stored: JsonObject;
  schema: Schema;
  /** Server-side apply replaces a selector whole. A patch takes out only what the last manifest had. */
  isApply: boolean;
}

export interface Change {
  path: Path;
  /** Completes "immutable field;". */
  what: string;
  /** The stored field that the change runs into, where it is another one. */
  against?: Path;
  isCertain: boolean;
}

type Check = (update: Update) => Change | undefined;

const CHANGED = 'it differs from the stored object';

function frozen(...path: string[]): Check {
  return ({ written, stored, schema }) => {
    const own = schemaAt(schema, path);
    const at =
      typeof own === 'string'
        ? undefined
        : firstChange(valueAt(written, ...path), valueAt(stored, ...path), own, path);
    return at && { path: at, what: CHANGED, isCertain: true };
  };
}

function when(applies: (update: Update) => boolean, check: Check): Check {
  return (update) => (applies(update) ? check(update) : undefined);
}

function frozenOnceSet(...path: string[]): Check {
  return when(({ stored }) => valueAt(stored, ...path) !== undefined, frozen(...path));
}

const selector: Check = (update) => {
  const { written, stored, isApply } = update;
  const path = ['spec', 'selector', 'matchLabels'];
  const given = valueAt(written, ...path);
  const isShorter = given && entriesAt(stored, ...path).some(([key]) => valueAt(given, key) === undefined);
  return (
    frozen('spec', 'selector')(update) ??
    (isShorter ? { path, what: 'it lacks a stored label', isCertain: isApply } : undefined)
  );
};

// A suspended Job may be changed in part, and one that has a time to live may be gone at any moment.
const jobTemplate: Check = (update) => {
  const change = frozen('spec', 'template')(update);
  const { suspend, ttlSecondsAfterFinished } = update.stored.spec as JsonObject;
  return change && !suspend ? { ...change, isCertain: ttlSecondsAfterFinished === undefined } : undefined;
};

const typeOf = (service: JsonObject): string | undefined => stringAt(service, 'spec', 'type');

const clusterIp = when(
  ({ written }) => typeOf(written) !== 'ExternalName',
  frozenOnceSet('spec', 'clusterIP'),
);

// The server keeps a cluster IP that an update leaves out, even "None".
const staysHeadless: Check = ({ written, stored }) => {
  const against = ['spec', 'clusterIP'];
  const needsIp = typeOf(written) === 'LoadBalancer' || typeOf(written) === 'NodePort';
  if (!needsIp || stringAt(stored, ...against) !== 'None' || stringAt(written, ...against) !== undefined)
    return undefined;
  return {
    path: ['spec', 'type'],
    what: 'the stored Service is headless, and cannot get a cluster IP',
    against,
    isCertain: true,
  };
};

// A request that was never met may be taken back, as far as the capacity.
const claimSize: Check = ({ written, stored }) => {
  const path = ['spec', 'resources', 'requests', 'storage'];
  const [now, before] = [amountOf(valueAt(written, ...path)), amountOf(valueAt(stored, ...path))];
  const capacity = amountOf(valueAt(stored, 'status', 'capacity', 'storage'));
  return exceeds(before, now) && !exceeds(now, capacity)
    ? { path, what: 'a claim cannot shrink', isCertain: true }
    : undefined;
};

const CHECKS = new Map<string, readonly Check[]>(
  Object.entries({
    'apps/Deployment': [selector],
    'apps/DaemonSet': [selector],
    'apps/ReplicaSet': [selector],
    'apps/StatefulSet': [
      selector,
      frozen('spec', 'serviceName'),
      frozen('spec', 'podManagementPolicy'),
      frozen('spec', 'volumeClaimTemplates'),
    ],
    'batch/Job': [jobTemplate],
    '/Service': [clusterIp, staysHeadless],
    '/PersistentVolumeClaim': [
      frozenOnceSet('spec', 'storageClassName'),
      frozen('spec', 'accessModes'),
      frozen('spec', 'volumeMode'),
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

export function forbiddenChanges(type: { group: string; kind: string }, update: Update): Change[] {
  return (CHECKS.get(groupKindOf(type)) ?? []).flatMap((check) => check(update) ?? []);
}

/** When a Service changes its type, the server clears the fields that only the old type could have. */
export function clearsFields({ kind }: { kind: string }, written: JsonObject, stored: JsonObject): boolean {
  return kind === 'Service' && (typeOf(written) ?? 'ClusterIP') !== typeOf(stored);
}
