// A release record holds nothing of the manifest before it, so that is worked out from what Helm's manager owns.
import { isObject, type Json, type JsonObject } from '../manifest/json.js';
import type { Kind } from '../schema/kind.js';
import { LATER_VERSIONS } from '../schema/later-versions.js';
import { type Schema } from '../schema/schema.js';
import { mayBeDefault } from '../validation/updates/defaults.js';
import { ownersOfEntries, ownersOfField, ownsEntry, ownsWhole, type Owner } from './owners.js';
import { childOf, isAtomicMap, type Node } from './structure.js';

/** Whether a stored field that the manager owns is sure to have been in its manifest. */
type WasWritten = (node: Node, owner: JsonObject, field: string) => boolean;

/** All that the manager owns. Client-side that takes in the server's defaults, which no manifest had. */
export function mostApplied(stored: JsonObject, schema: Schema, own: readonly Owner[]): JsonObject {
  return ownedIn(stored, { schema, name: '' }, own, () => true);
}

/** What it owns and cannot have got from a default or a mutator. */
export function leastApplied(
  stored: JsonObject,
  { source, generation }: Kind,
  schema: Schema,
  own: readonly Owner[],
): JsonObject {
  // Any field may have been a default of an earlier CRD. Today's defaults come back by themselves.
  if (source !== 'builtin') return generation === 1 ? mostApplied(stored, schema, own) : {};
  return ownedIn(stored, { schema, name: '' }, own, (node, owner, field) => {
    if (node.schema === undefined) return true;
    if (node.schema.required?.includes(field)) return !mayBeDefault(node.schema, owner, field);
    // An atomic map has one owner, whoever added a key to it. Mutators leave selectors alone.
    if (isAtomicMap(node) && !node.name.endsWith('.selector')) return false;
    return isTested(node.schema, field) && !mayBeDefault(node.schema, owner, field);
  });
}

/** The defaults of a field that no tested server has are not known. */
function isTested({ name = '' }: Schema, field: string): boolean {
  return !LATER_VERSIONS.some(({ fields }) => Object.hasOwn(fields[name] ?? {}, field));
}

function ownedIn(map: JsonObject, node: Node, own: readonly Owner[], wasWritten: WasWritten): JsonObject {
  const isWhole = isAtomicMap(node) && own.some(ownsWhole);
  const fields: [string, Json][] = [];
  for (const [key, value = null] of Object.entries(map)) {
    const owners = ownersOfField(own, key);
    if ((isWhole || owners.length > 0) && wasWritten(node, map, key))
      fields.push([key, isWhole ? value : ownedValue(value, childOf(node, key), owners, wasWritten)]);
  }
  return Object.fromEntries(fields);
}

function ownedValue(value: Json, node: Node, own: readonly Owner[], wasWritten: WasWritten): Json {
  if (isObject(value)) return ownedIn(value, node, own, wasWritten);
  const keys = node.schema?.listKeys;
  if (!Array.isArray(value) || keys === undefined) return value;
  const ownersOf = ownersOfEntries(own, node.schema);
  return value.flatMap((entry): Json[] => {
    const owners = ownersOf(entry);
    if (!owners.some(ownsEntry)) return [];
    if (!isObject(entry) || keys[0] === undefined) return [entry];
    return [{ ...ownedIn(entry, childOf(node, 0), owners, wasWritten), [keys[0]]: entry[keys[0]] }];
  });
}
