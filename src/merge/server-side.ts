// Server-side apply: the manifest is laid over the stored object, and what only its manager owned and it lacks goes.
import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { Schema } from '../schema/schema.js';
import { ownersOfEntries, ownersOfField, ownsEntry, ownsWhole, type Owner } from './owners.js';
import { childOf, entryKey, inMergedOrder, isAtomicMap, type Node } from './structure.js';

/** A field of the manifest that would change what another manager owns. */
export interface Conflict {
  path: Path;
  manager: string;
}

export interface Ownership {
  /** The applier's entries. */
  own: readonly Owner[];
  others: readonly Owner[];
}

interface Position extends Ownership {
  node: Node;
  /** In the manifest. */
  path: Path;
  conflicts: Conflict[];
}

export function apply(
  written: JsonObject,
  stored: JsonObject,
  schema: Schema,
  ownership: Ownership,
): { object: JsonObject; conflicts: Conflict[] } {
  const conflicts: Conflict[] = [];
  const object = applyMap(written, stored, { ...ownership, node: { schema, name: '' }, path: [], conflicts });
  return { object, conflicts };
}

function applyValue(
  written: Json | undefined,
  stored: Json | undefined,
  position: Position,
): Json | undefined {
  const { node, own, others } = position;
  if (stored === undefined) return written;
  if (written === undefined && own.length === 0) return stored;
  if (written === undefined && others.length === 0) return undefined;
  // A null over a map or a keyed list gives none of its fields, and takes only the applier's own away.
  if (isObject(stored) && !isAtomicMap(node) && isObject(written ?? {})) {
    const result = applyMap((written ?? {}) as JsonObject, stored, position);
    // A map that the removals leave empty becomes null.
    return Object.keys(result).length === 0 && (written === null || Object.keys(stored).length > 0)
      ? null
      : result;
  }
  if (Array.isArray(stored) && node.schema?.listKeys !== undefined && Array.isArray(written ?? [])) {
    const result = applyList((written ?? []) as Json[], stored, position);
    return written === null && result.length === 0 ? null : result;
  }
  if (written === undefined) return stored;
  const rival = others.find(ownsWhole);
  if (rival !== undefined && !isDeepStrictEqual(written, stored))
    position.conflicts.push({ path: position.path, manager: rival.manager });
  return written;
}

function applyMap(written: JsonObject, stored: JsonObject, position: Position): JsonObject {
  const fields: [string, Json][] = [];
  for (const key of new Set([...Object.keys(written), ...Object.keys(stored)])) {
    const value = applyValue(valueAt(written, key), valueAt(stored, key), {
      node: childOf(position.node, key),
      path: [...position.path, key],
      own: ownersOfField(position.own, key),
      others: ownersOfField(position.others, key),
      conflicts: position.conflicts,
    });
    if (value !== undefined) fields.push([key, value]);
  }
  return Object.fromEntries(fields);
}

function applyList(written: Json[], stored: Json[], position: Position): Json[] {
  const { node, conflicts } = position;
  const keyOf = (entry: Json): string => entryKey(entry, node.schema);
  const [own, others] = [
    ownersOfEntries(position.own, node.schema),
    ownersOfEntries(position.others, node.schema),
  ];
  const applyEntry = (given: Json | undefined, old: Json, index: number): Json =>
    applyValue(given, old, {
      node: childOf(node, index),
      path: [...position.path, index],
      own: own(old),
      others: others(old),
      conflicts,
    }) ?? null;

  const [olds, news] = [Map.groupBy(stored, keyOf), new Set(written.map(keyOf))];
  const given = written.map((entry, index) => {
    const [old, twin] = olds.get(keyOf(entry)) ?? [];
    return old === undefined || twin !== undefined ? entry : applyEntry(entry, old, index);
  });
  // An entry goes whole, even if another manager owns a field in it.
  const kept = stored
    .filter((old) => !news.has(keyOf(old)) && (!own(old).some(ownsEntry) || others(old).some(ownsEntry)))
    .map((old) => (others(old).length === 0 ? old : applyEntry(undefined, old, 0)));
  return inMergedOrder([...given, ...kept], written, stored, keyOf);
}
