// How each map and list merges. A CRD says so in its schema; of built-in kinds, the tables here do.
import { valueAt, type Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { childSchema, shortName, type Schema } from '../schema/schema.js';

const ATOMIC_TYPES = new Set<string | undefined>([
  ...['LabelSelector', 'NodeSelector', 'NodeSelectorTerm', 'ScopeSelector', 'TopologySelectorTerm'],
  ...['ObjectFieldSelector', 'ResourceFieldSelector', 'ConfigMapKeySelector', 'SecretKeySelector'],
  ...['FileKeySelector', 'LocalObjectReference', 'TypedLocalObjectReference', 'ObjectReference'],
  ...['SecretReference', 'OwnerReference', 'RoleRef', 'Subject', 'ServiceBackendPort', 'EndpointAddress'],
  ...['EndpointPort', 'MatchResources', 'NamedRuleWithOperations', 'ParamKind', 'ParamRef', 'Variable'],
]);
const ATOMIC_MAPS = new Set([
  'PodSpec.nodeSelector',
  'ServiceSpec.selector',
  'ReplicationControllerSpec.selector',
]);

const RETAIN_KEYS = new Set<string | undefined>(['DeploymentStrategy', 'Volume', 'PodResourceClaim']);

/** A map or list with its schema, as a field of its parent. Below an unknown field there is no schema. */
export interface Node {
  schema: Schema | undefined;
  /** `PodSpec.nodeSelector`, for a field of a built-in type. */
  name: string;
}

export function childOf({ schema }: Node, step: string | number): Node {
  return {
    schema: schema && childSchema(schema, step),
    name: `${(schema && shortName(schema)) ?? ''}.${step}`,
  };
}

/** Server-side apply replaces it whole, and it has one entry in `managedFields`. */
export function isAtomicMap({ schema, name }: Node): boolean {
  return (
    schema !== undefined && (schema.isAtomic || ATOMIC_TYPES.has(shortName(schema)) || ATOMIC_MAPS.has(name))
  );
}

/** A patch takes out every key of it that the manifest lacks, whoever put it there. */
export function retainsKeys({ schema }: Node): boolean {
  return schema !== undefined && RETAIN_KEYS.has(shortName(schema));
}

export function isReplacedByPatch({ name }: Node): boolean {
  return name === 'PodDisruptionBudgetSpec.selector';
}

/** The fields by which a patch tells a list's entries apart: one, or none for a set. Other lists are replaced. */
export function patchKeysOf({ schema, name }: Node): readonly string[] | undefined {
  if (name === 'ObjectMeta.finalizers') return [];
  const isMerged = schema?.listKeys?.length && name !== 'ResourceRequirements.claims';
  return isMerged ? schema.listKeys.slice(0, 1) : undefined;
}

/** What tells an entry from the others in its list, by the schema's keys or by those given. */
export function entryKey(
  entry: Json | undefined,
  list: Schema | undefined,
  keys = list?.listKeys ?? [],
): string {
  if (keys.length === 0) return JSON.stringify(entry);
  return JSON.stringify(
    keys.map((key) => valueAt(entry, key) || (list?.items?.properties?.get(key)?.default ?? null)),
  );
}

/** The manifest's entries keep their order, and each of the others stays before those that it stood before. */
export function inMergedOrder(
  entries: readonly Json[],
  written: readonly Json[],
  stored: readonly Json[],
  keyOf: (entry: Json) => string,
): Json[] {
  const firstIndexes = (list: readonly Json[]): Map<string, number> =>
    new Map(list.map((entry, index) => [keyOf(entry), index] as const).reverse());
  const [inWritten, inStored] = [firstIndexes(written), firstIndexes(stored)];
  const others = entries.filter((entry) => !inWritten.has(keyOf(entry))).reverse();
  const own = entries
    .filter((entry) => inWritten.has(keyOf(entry)))
    .sort((a, b) => (inWritten.get(keyOf(a)) ?? 0) - (inWritten.get(keyOf(b)) ?? 0));
  const ordered: Json[] = [];
  for (const entry of own) {
    const at = inStored.get(keyOf(entry)) ?? -1;
    while (others.length > 0 && (inStored.get(keyOf(others.at(-1) ?? null)) ?? 0) < at)
      ordered.push(others.pop() ?? null);
    ordered.push(entry);
  }
  return [...ordered, ...others.reverse()];
}

/** A path in which each entry of a keyed list goes by its key, so that it means the same before and after a merge. */
export function keyedPath(object: Json, root: Schema, path: Path): (string | number)[] {
  let node: Node = { schema: root, name: '' };
  let value: Json | undefined = object;
  return path.map((step) => {
    const list = node.schema;
    [node, value] = [childOf(node, step), valueAt(value, step)];
    return typeof step === 'number' && list?.listKeys?.length ? entryKey(value, list) : step;
  });
}

/**
 * Where a path of the merged object lies in the manifest. It ends before an entry or a free key that the manifest
 * lacks, since those are the stored object's to keep to itself.
 */
export function pathInManifest(manifest: Json, merged: Json, root: Schema, path: Path): Path {
  const steps: (string | number)[] = [];
  const keys = keyedPath(merged, root, path);
  let node: Node = { schema: root, name: '' };
  let value: Json | undefined = manifest;
  for (const [depth, step] of path.entries()) {
    const { schema } = node;
    const isKeyed: boolean = keys[depth] !== step && Array.isArray(value);
    const own: string | number = isKeyed
      ? (value as Json[]).findIndex((entry) => entryKey(entry, schema) === keys[depth])
      : step;
    [node, value] = [childOf(node, step), valueAt(value, own)];
    if (value === undefined && !(typeof step === 'string' && schema?.properties?.has(step))) break;
    steps.push(own);
  }
  return steps;
}

/** What another version of the object has at a path of the manifest. */
export function counterpart(written: Json, other: Json, root: Schema, path: Path): Json | undefined {
  let [own, theirs, schema]: [Json | undefined, Json | undefined, Schema | undefined] = [
    written,
    other,
    root,
  ];
  for (const step of path) {
    const list = schema?.listKeys?.length ? schema : undefined;
    own = valueAt(own, step);
    const key = list && entryKey(own, list);
    theirs =
      list && Array.isArray(theirs)
        ? theirs.find((entry) => entryKey(entry, list) === key)
        : valueAt(theirs, step);
    schema &&= childSchema(schema, step);
  }
  return theirs;
}
