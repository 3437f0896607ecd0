// A dry run leaves nothing behind, so a write may be refused only because an earlier one has not taken place.
import { isDeepStrictEqual } from 'node:util';
import {
  arrayAt,
  entriesAt,
  stringAt,
  stringsAt,
  valueAt,
  type Json,
  type JsonObject,
} from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { PlannedWrite } from '../pipeline/deployer.js';
import { causesOf } from './explain.js';
import { fieldPath } from './field-path.js';
import { isOverQuota, judgeOf, lacksNamespace, userWithoutRight, type Refused } from './send.js';

/** A refused request, which may be for a pod or a claim of the write that it came from. */
export interface Attempt {
  refused: Refused;
  body: JsonObject;
  group: string;
  plural: string;
  namespace: string | undefined;
}

type MayCure = (earlier: PlannedWrite, attempt: Attempt) => boolean;

export function storedOf({ stored }: PlannedWrite): JsonObject | undefined {
  return 'object' in stored ? stored.object : undefined;
}

export function nameOf({ body }: { body: JsonObject }): string {
  return stringAt(body, 'metadata', 'name') ?? '';
}

export function runsProgram({ phase, manifest }: PlannedWrite): boolean {
  return phase.endsWith('hook') && ['Job', 'Pod'].includes(manifest.type.kind);
}

export function dependenceOn(cure: PlannedWrite): string {
  return `it depends on ${cure.manifest.type.kind} ${nameOf(cure)}`;
}

/** The write that may cure a refusal, of those that come before it and change something. */
export function cureAmong(earlier: readonly PlannedWrite[], attempt: Attempt): PlannedWrite | undefined {
  const cures = [isNamed, grantsRight, changesAdmission, mutates, freesAddress];
  return earlier.find((write) => cures.some((cure) => cure(write, attempt)));
}

/** `namespaces "shop" not found`, `no PriorityClass with name high`, or a webhook that misses another object. */
const isNamed: MayCure = (earlier, { refused, body }) => {
  const name = nameOf(earlier);
  const kind = earlier.manifest.type.kind.toLowerCase();
  if (lacksNamespace(refused))
    return /namespace|^project/.test(kind) && name === stringAt(refused.details, 'name');
  const words = refused.message.replace(/^\S+ "[^"]*" is \w+: /, '').toLowerCase();
  const isMentioned = words.split(/[^\w.:-]+|[.:](?!\w)/).includes(name.toLowerCase());
  if (!isMentioned || userWithoutRight(refused) !== undefined) return false;
  const isOwnName = name === stringAt(body, 'metadata', 'name');
  if (judgeOf(refused) !== undefined) return !isOwnName || words.includes(kind);
  return causesOf(refused).length === 0 && words.includes(kind.replace('resourcequota', 'quota'));
};

const grantsRight: MayCure = (earlier, { refused, namespace: wanted }) => {
  const user = userWithoutRight(refused);
  const { body, manifest } = earlier;
  if (user === undefined || manifest.type.group !== 'rbac.authorization.k8s.io') return false;
  if (earlier.namespace !== undefined && earlier.namespace !== wanted) return false;
  // Who is bound to a role is not known here. A new one has nobody yet, unless it is aggregated.
  if (manifest.type.kind.endsWith('Role')) {
    const labels = entriesAt(body, 'metadata', 'labels');
    return storedOf(earlier) === undefined
      ? labels.some(([key]) => key.includes('aggregate-to'))
      : changes(earlier, 'rules');
  }
  return arrayAt(body, 'subjects').some((subject) => {
    const [kind, name] = [stringAt(subject, 'kind'), stringAt(subject, 'name') ?? ''];
    const namespace = stringAt(subject, 'namespace') ?? earlier.namespace ?? '';
    return (
      kind === 'Group' || user === (kind === 'User' ? name : `system:serviceaccount:${namespace}:${name}`)
    );
  });
};

const changesAdmission: MayCure = (earlier, { refused, body, namespace, plural }) => {
  const judge = judgeOf(refused);
  const { kind } = earlier.manifest.type;
  const isByAdmission =
    judge !== undefined || (refused.code === 403 && userWithoutRight(refused) === undefined);
  if (kind === 'Namespace')
    return isByAdmission && nameOf(earlier) === namespace && changes(earlier, 'metadata', 'labels');
  if (kind === 'StorageClass')
    return (
      isByAdmission && !isOverQuota(refused) && nameOf(earlier) === stringAt(body, 'spec', 'storageClassName')
    );
  if (kind === 'Service' && plural === 'services' && isOverQuota(refused))
    return earlier.namespace === namespace && storedOf(earlier) !== undefined;
  if (kind === 'LimitRange')
    return (
      earlier.namespace === namespace &&
      ['pods', 'persistentvolumeclaims'].includes(plural) &&
      !isOverQuota(refused) &&
      mayLoosen(earlier, refused)
    );
  if (judge === undefined) return false;
  const webhooks = arrayAt(storedOf(earlier), 'webhooks');
  if (webhooks.some((webhook) => stringAt(webhook, 'name') === judge.name)) return true;
  // The objects that configure a policy engine, such as a PolicyException or a Constraint.
  return judge.kind === 'webhook' && /kyverno\.io$|gatekeeper\.sh$/.test(earlier.manifest.type.group);
};

// A new LimitRange can only supply the defaults that a quota or a policy demands.
function mayLoosen(limitRange: PlannedWrite, refused: Refused): boolean {
  if (refused.message.includes('violates PodSecurity')) return false;
  return storedOf(limitRange) !== undefined || refused.message.includes('must specify') || !!judgeOf(refused);
}

const mutates: MayCure = ({ body, manifest }, { refused, group, plural }) => {
  if (!manifest.type.kind.startsWith('Mutating')) return false;
  if (![400, 403, 422].includes(refused.code) || userWithoutRight(refused) !== undefined) return false;
  const rules = [
    ...arrayAt(body, 'webhooks').flatMap((webhook) => arrayAt(webhook, 'rules')),
    ...arrayAt(body, 'spec', 'matchConstraints', 'resourceRules'),
  ];
  const covers = (rule: Json, field: string, wanted: string): boolean =>
    stringsAt(rule, field).some((given) => [wanted, '*', '*/*'].includes(given));
  return rules.some((rule) => covers(rule, 'apiGroups', group) && covers(rule, 'resources', plural));
};

const freesAddress: MayCure = (earlier, attempt) =>
  holdsAll(storedOf(earlier), attempt) && !holdsAll(earlier.body, attempt);

/** Whether the refusal is only for node ports or addresses that this Service has. */
export function holdsAll(service: JsonObject | undefined, { refused, body }: Attempt): boolean {
  const held = [
    ...arrayAt(service, 'spec', 'ports').map((port) => valueAt(port, 'nodePort')),
    ...['healthCheckNodePort', 'clusterIP'].map((field) => valueAt(service, 'spec', field)),
  ].filter(Boolean);
  const causes = causesOf(refused);
  return (
    causes.length > 0 &&
    causes.every((cause) => {
      const field = stringAt(cause, 'field')?.replace(/clusterIPs.*/, 'clusterIP') ?? '';
      const isTaken = stringAt(cause, 'message')?.includes('already allocated');
      return isTaken === true && held.includes(valueAt(body, ...fieldPath(field, body)));
    })
  );
}

/** The dry runs of two Services that ask for one free node port both pass. This gives the second one's port. */
export function portTakenAmong(earlier: readonly PlannedWrite[], write: PlannedWrite): Path | undefined {
  const taken = new Set(earlier.flatMap(nodePortsOf));
  const index = nodePortsOf(write).findIndex((port) => Boolean(port) && taken.has(port));
  return index < 0 ? undefined : ['spec', 'ports', index, 'nodePort'];
}

function nodePortsOf({ manifest: { type, object }, phase }: PlannedWrite): (Json | undefined)[] {
  const hasThem =
    type.group === '' && /^(NodePort|LoadBalancer)$/.test(stringAt(object, 'spec', 'type') ?? '');
  return hasThem && phase === 'object'
    ? arrayAt(object, 'spec', 'ports').map((port) => valueAt(port, 'nodePort'))
    : [];
}

function changes(write: PlannedWrite, ...path: string[]): boolean {
  return !isDeepStrictEqual(valueAt(write.body, ...path), valueAt(storedOf(write), ...path));
}
