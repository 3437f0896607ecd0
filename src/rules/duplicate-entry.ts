// Two list entries with one key.
import { hasLostDigits, isObject, valueAt, type Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { isInMetadata, shortName, type Schema } from '../schema/schema.js';
import { isValidatedAt } from '../validation/builtin/unvalidated.js';
import type { Fate } from '../validation/refusal.js';
import { usesServerSideApply } from './origin.js';
import type { Report } from './problem.js';
import type { Rule } from './rule.js';

// Built-in schemas give every list its key, but only validation code says where a repeat is refused.
const REFUSES_REPEATED_KEY =
  /\.(Container|Volume|VolumeMount|VolumeDevice|ServicePort|TopologySpreadConstraint|PodSchedulingGate|PodResourceClaim|(Mutating|Validating)Webhook|MatchCondition)$/;
const SETS_THAT_REFUSE_REPEATS = /\.(validationActions|onExitCodes\.values)$/;

/** A field that must differ too, whatever the schema's key, by the short name of the items' type. */
const DISTINCT_FIELDS = new Map<string | undefined, readonly string[]>([
  ...[
    'ServicePort',
    'ContainerPort',
    'CustomResourceDefinitionVersion',
    'Sysctl',
    'VolumeDevice',
    'DeviceRequest',
    'DeviceSubRequest',
  ].map((type) => [type, ['name']] as const),
  ['ContainerResizePolicy', ['resourceName']],
  ['LimitRangeItem', ['type']],
  ['AuditAnnotation', ['key']],
  ['TopologySelectorLabelRequirement', ['key']],
]);

export const duplicateEntry: Rule = {
  id: 'duplicate-entry',
  level: 'error',
  summary: 'Two list entries with one key',
  onValue(report, inspection, path, list, { listKeys, items }) {
    if (!Array.isArray(list) || list.length < 2 || items === undefined) return;
    const { kind, origin, schema } = inspection;
    const ifValidated = (at: Path): Fate => (isValidatedAt(inspection, at) ? 'refused' : 'tolerated');
    const distinct = DISTINCT_FIELDS.get(shortName(items));
    if (distinct !== undefined) findRepeats(report, path, list, items, distinct, ifValidated);
    if (listKeys === undefined) return;
    findRepeats(report, path, list, items, listKeys, (at) => {
      // Applying fails before any mutator or stored object has a say.
      if (usesServerSideApply(origin)) return 'undecodable';
      if (kind.source === 'crd') return isInMetadata(schema, path) ? 'tolerated' : 'refused';
      const isRefused =
        REFUSES_REPEATED_KEY.test(items.name ?? '') || SETS_THAT_REFUSE_REPEATS.test(path.join('.'));
      return isRefused ? ifValidated(at) : 'tolerated';
    });
  },
};

function findRepeats(
  report: Report,
  path: Path,
  list: Json[],
  items: Schema,
  keys: readonly string[],
  fateAt: (path: Path) => Fate,
): void {
  const firstIndex = new Map<string, number>();
  for (const [index, item] of list.entries()) {
    const identity = identify(item, items, keys);
    if (identity === undefined) continue;
    const first = firstIndex.get(identity);
    if (first === undefined) {
      firstIndex.set(identity, index);
      continue;
    }
    const at = keys.length === 1 ? [...path, index, ...keys] : [...path, index];
    const fate = fateAt(at);
    report({ path: at, fault: { type: 'repeated-entry', first, keys }, fate, byTable: fate === 'refused' });
  }
}

function identify(item: Json, items: Schema, keys: readonly string[]): string | undefined {
  if (keys.length === 0)
    return item === null || hasLostDigits(item) ? undefined : JSON.stringify(item, withSortedKeys);
  if (!isObject(item)) return undefined;
  const parts = keys.map((key) => valueAt(item, key) ?? items.properties?.get(key)?.default);
  // In a Go type, an empty key is an absent one.
  const isGiven = (part: Json | undefined): boolean =>
    part !== undefined && typeof part !== 'object' && (part !== '' || items.name === undefined);
  return parts.every(isGiven) && !parts.some(hasLostDigits) ? JSON.stringify(parts) : undefined;
}

function withSortedKeys(_: string, value: Json): Json {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}
