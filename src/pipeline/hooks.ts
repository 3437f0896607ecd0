import { arrayAt, stringAt, stringsAt, type Json } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import type { Operation } from '../rules/origin.js';
import type { ObjectSummary } from '../rules/rule.js';
import { CRD_TYPE } from '../schema/crd.js';
import type { Kind } from '../schema/kind.js';

export const HOOK_ANNOTATION = 'helm.sh/hook';

const INERT_KINDS =
  /^(ConfigMap|Secret|Service(Account)?|Namespace|(Cluster)?Role(Binding)?|NetworkPolicy|PersistentVolumeClaim)$/;
const CLUSTER_ADMIN_RULES: Json[] = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

export function hookEventsOf({ hookEvents, object }: Manifest): readonly string[] | undefined {
  const annotation = stringAt(object, 'metadata', 'annotations', HOOK_ANNOTATION);
  return hookEvents ?? annotation?.split(',').map((event) => event.trim().toLowerCase());
}

/** A hook that this operation does not run, such as a test. */
export function isIdleHook(events: readonly string[] | undefined, operation: Operation | undefined): boolean {
  if (operation === undefined) return false;
  return (
    events !== undefined && !events.includes(`pre-${operation}`) && !events.includes(`post-${operation}`)
  );
}

/** Helm deletes such a hook before it creates it again. */
export function isRecreatedHook(manifest: Manifest): boolean {
  const policies = stringAt(manifest.object, 'metadata', 'annotations', `${HOOK_ANNOTATION}-delete-policy`);
  return hookEventsOf(manifest) !== undefined && (policies?.includes('before-hook-creation') ?? true);
}

export interface EarlyHooks {
  /** One of them starts a program, such as a Job's, which could do anything. */
  runFirst: boolean;
  writeCrd: (kind: Kind) => boolean;
}

/** `rbac` holds the ClusterRoles and their bindings among the objects. */
export function earlyHooks(
  objects: readonly ObjectSummary[],
  rbac: readonly Manifest[],
  operation: Operation,
): EarlyHooks {
  const runFirst = objects.some(
    ({ type, hookEvents }) => hookEvents?.includes(`pre-${operation}`) && !INERT_KINDS.test(type.kind),
  );
  return { runFirst, writeCrd: rewrittenByHook(rbac, operation) };
}

export function isClusterRbac({ type }: Manifest): boolean {
  return type.group === 'rbac.authorization.k8s.io' && type.kind.startsWith('ClusterRole');
}

/** Some charts upgrade their CRDs in a hook, so the schema of now is not the one that will count. */
function rewrittenByHook(rbac: readonly Manifest[], operation: Operation): (kind: Kind) => boolean {
  const hooks = rbac.filter((manifest) => hookEventsOf(manifest)?.includes(`pre-${operation}`));
  const bound = new Set(hooks.map(({ object }) => stringAt(object, 'roleRef', 'name') ?? null));
  const roles = [
    ...hooks,
    ...rbac.filter(({ object }) => bound.has(stringAt(object, 'metadata', 'name') ?? '')),
  ];
  const rules = [
    ...roles.flatMap(({ object }) => arrayAt(object, 'rules')),
    ...(bound.has('cluster-admin') ? CLUSTER_ADMIN_RULES : []),
  ].filter(writesCrds);
  const names = new Set(rules.flatMap((rule) => stringsAt(rule, 'resourceNames')));
  const writesAny = rules.some((rule) => stringsAt(rule, 'resourceNames').length === 0);
  return ({ source, plural, group }) => source === 'crd' && (writesAny || names.has(`${plural}.${group}`));
}

function writesCrds(rule: Json): boolean {
  const grants = (field: string, ...wanted: string[]): boolean =>
    stringsAt(rule, field).some((granted) => granted === '*' || wanted.includes(granted));
  return (
    grants('apiGroups', CRD_TYPE.group) &&
    grants('resources', 'customresourcedefinitions') &&
    grants('verbs', 'create', 'update', 'patch')
  );
}
