// Two list entries with one key.
import { isObject, valueAt, type Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { Schema } from '../schema/schema.js';
import type { Fate } from '../validation/refusal.js';
import { usesServerSideApply } from './origin.js';
import type { Report } from './problem.js';
import type { Rule } from './rule.js';

// Built-in schemas give every list its key, but only validation code says where a repeat is refused.
const REFUSES_REPEATED_KEY =
  /\.(Container|Volume|VolumeMount|VolumeDevice|ServicePort|TopologySpreadConstraint|PodSchedulingGate|PodResourceClaim|(Mutating|Validating)Webhook|MatchCondition)$/;
const REFUSES_REPEATED_NAME = /\.(ServicePort|ContainerPort|CustomResourceDefinitionVersion)$/;

export const duplicateEntry: Rule = {
  id: 'duplicate-entry',
  level: 'error',
  summary: 'Two list entries with one key',
  onValue(report, { kind, origin }, path, list, { listKeys, items }) {
    if (!Array.isArray(list) || list.length < 2 || items === undefined) return;
    const itemType = items.name ?? '';
    if (REFUSES_REPEATED_NAME.test(itemType)) findRepeats(report, path, list, items, ['name'], 'refused');
    if (listKeys === undefined) return;
    const refused =
      kind.source === 'crd' || usesServerSideApply(origin) || REFUSES_REPEATED_KEY.test(itemType);
    findRepeats(report, path, list, items, listKeys, refused ? 'refused' : 'tolerated');
  },
};

function findRepeats(
  report: Report,
  path: Path,
  list: Json[],
  items: Schema,
  keys: readonly string[],
  fate: Fate,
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
    report({
      path: keys.length === 1 ? [...path, index, ...keys] : [...path, index],
      fault: { type: 'repeated-entry', first, keys },
      fate,
    });
  }
}

function identify(item: Json, items: Schema, keys: readonly string[]): string | undefined {
  if (keys.length === 0) return typeof item === 'object' ? undefined : JSON.stringify(item);
  if (!isObject(item)) return undefined;
  const parts = keys.map((key) => valueAt(item, key) ?? items.properties?.get(key)?.default);
  const isComplete = parts.every((part) => part !== undefined && part !== '' && typeof part !== 'object');
  return isComplete ? JSON.stringify(parts) : undefined;
}
