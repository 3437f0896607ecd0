// Helm's client-side upgrade: it builds a patch, and the API server applies it.
import { isDeepStrictEqual } from 'node:util';
import { isObject, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { Schema } from '../schema/schema.js';
import {
  childOf,
  inMergedOrder,
  isReplacedByPatch,
  patchKeysOf,
  retainsKeys,
  type Node,
} from './structure.js';

export interface Patched {
  object: JsonObject;
  /** Helm sends no patch that is empty. */
  isSent: boolean;
  /** A list with an entry that lacks its key. Helm then fails to build the patch. */
  keyless?: { path: Path; key: string };
}

/** One place in the four objects that a patch concerns. */
interface Sides<Value> {
  written: Value;
  /** The last manifest. What it has and the new one lacks is deleted. */
  previous: Json | undefined;
  /** What differs from this is sent. */
  base: Json | undefined;
  /** What the patch is applied to. */
  target: Value;
}

type Notes = Omit<Patched, 'object'>;

/** Without a schema it is a JSON merge patch, as for a custom resource, in which every list is replaced. */
export function patch(sides: Sides<JsonObject>, schema: Schema | undefined): Patched {
  const notes: Notes = { isSent: false };
  const object = patchMap(sides, { schema, name: '' }, [], notes);
  return { object, ...notes };
}

function patchMap(sides: Sides<JsonObject>, node: Node, path: Path, notes: Notes): JsonObject {
  const { written, previous, base, target } = sides;
  const result = new Map(Object.entries(target));
  const isRetaining = retainsKeys(node) && Object.values(written).some((value) => value !== null);
  for (const key of [
    ...(isObject(previous) ? Object.keys(previous) : []),
    ...(isRetaining ? result.keys() : []),
  ]) {
    if (Object.hasOwn(written, key)) continue;
    result.delete(key);
    notes.isSent = true;
  }
  for (const [key, value = null] of Object.entries(written)) {
    const [current, child] = [result.get(key), childOf(node, key)];
    const older = { previous: valueAt(previous, key), base: valueAt(base, key) };
    const keys = Array.isArray(value) ? patchKeysOf(child) : undefined;
    if (isObject(value) && isObject(current) && !isReplacedByPatch(child)) {
      result.set(key, patchMap({ ...older, written: value, target: current }, child, [...path, key], notes));
    } else if (Array.isArray(value) && Array.isArray(current) && keys !== undefined) {
      const lists = { ...older, written: value, target: current };
      result.set(key, patchList(lists, child, keys[0], [...path, key], notes));
    } else if (isReplacedByPatch(child) || !isDeepStrictEqual(value, older.base)) {
      notes.isSent = true;
      if (value === null) result.delete(key);
      else result.set(key, current === undefined ? withoutNulls(value) : value);
    }
  }
  return Object.fromEntries(result);
}

/**
 * Entries with one key are paired from last to first, and every difference lands in the first stored one.
 * To delete one of them deletes them all.
 */
function patchList(
  sides: Sides<Json[]>,
  node: Node,
  key: string | undefined,
  path: Path,
  notes: Notes,
): Json[] {
  const { written, target } = sides;
  const [previous = [], base = []] = [sides.previous, sides.base].map((list) =>
    Array.isArray(list) ? list : [],
  );
  if (key !== undefined && [...written, ...target].some((entry) => valueAt(entry, key) === undefined)) {
    notes.keyless ??= { path, key };
    notes.isSent = true;
    return written;
  }
  const keyOf = (entry: Json): string => JSON.stringify(key === undefined ? entry : valueAt(entry, key));
  const [news, olds, bases] = [
    Map.groupBy(written, keyOf),
    Map.groupBy(previous, keyOf),
    Map.groupBy(base, keyOf),
  ];
  const isDeleted = (name: string): boolean => (olds.get(name)?.length ?? 0) > (news.get(name)?.length ?? 0);
  if ([...olds.keys()].some(isDeleted) || !isDeepStrictEqual(written.map(keyOf), base.map(keyOf)))
    notes.isSent = true;

  const entries = target.filter((entry) => !isDeleted(keyOf(entry)));
  const firsts = new Map(entries.map((entry, index) => [keyOf(entry), index] as const).reverse());
  for (const [name, group] of news) {
    if (isDeleted(name)) continue;
    const at = firsts.get(name) ?? entries.length;
    for (let back = 1; back <= group.length; back++) {
      const [entry = null, current] = [group.at(-back), entries[at]];
      const older = { previous: olds.get(name)?.at(-back), base: bases.get(name)?.at(-back) };
      entries[at] =
        isObject(entry) && isObject(current)
          ? patchMap({ ...older, written: entry, target: current }, childOf(node, at), [...path, at], notes)
          : entry;
    }
  }
  return inMergedOrder(entries, written, target, keyOf);
}

function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child = null]) =>
      child === null ? [] : [[key, withoutNulls(child)]],
    ),
  );
}
