// An object's `managedFields`: who owns each field. Nothing in it is trusted to be well formed.
import {
  arrayAt,
  isObject,
  parseJson,
  stringAt,
  valueAt,
  type Json,
  type JsonObject,
} from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { Schema } from '../schema/schema.js';
import { childOf, entryKey, type Node } from './structure.js';

/** One entry of `managedFields`, narrowed to what it owns at and below one place in the object. */
export interface Owner {
  manager: string;
  isApply: boolean;
  apiVersion: string | undefined;
  /** Such as `scale`. */
  subresource: string | undefined;
  fields: JsonObject;
}

export function ownersOf(stored: JsonObject): Owner[] {
  return arrayAt(stored, 'metadata', 'managedFields').flatMap((entry) => {
    const [fields, subresource] = [valueAt(entry, 'fieldsV1'), stringAt(entry, 'subresource')];
    if (!isObject(fields) || subresource === 'status') return [];
    const [manager = '', apiVersion] = [stringAt(entry, 'manager'), stringAt(entry, 'apiVersion')];
    return { manager, isApply: stringAt(entry, 'operation') === 'Apply', apiVersion, subresource, fields };
  });
}

export function ownersOfField(owners: readonly Owner[], field: string): Owner[] {
  const found: Owner[] = [];
  for (const owner of owners) {
    const fields = owner.fields[`f:${field}`];
    if (isObject(fields)) found.push({ ...owner, fields });
  }
  return found;
}

/** Gives the owners of each entry of a keyed list or a set. */
export function ownersOfEntries(
  owners: readonly Owner[],
  list: Schema | undefined,
): (entry: Json) => Owner[] {
  const byKey = new Map<string, Owner[]>();
  for (const owner of owners) {
    for (const [name, fields] of Object.entries(owner.fields)) {
      if (!/^[kv]:/.test(name) || !isObject(fields)) continue;
      const key = entryKey(parseJson(name.slice(2)), list);
      byKey.getOrInsert(key, []).push({ ...owner, fields });
    }
  }
  return (entry) => byKey.get(entryKey(entry, list)) ?? [];
}

/** It owns this value as one: a scalar, an atomic map or list, or a map that was empty. */
export function ownsWhole({ fields }: Owner): boolean {
  return Object.keys(fields).length === 0;
}

/** It owns the entry itself, and not just fields in it. */
export function ownsEntry(owner: Owner): boolean {
  return ownsWhole(owner) || '.' in owner.fields;
}

/** Those who own something at or below a path of `object`, or the whole of something around it. */
export function ownersAt(owners: readonly Owner[], object: Json, root: Schema, path: Path): Owner[] {
  let [node, value]: [Node, Json | undefined] = [{ schema: root, name: '' }, object];
  let left = [...owners];
  for (const step of path) {
    value = valueAt(value, step);
    const below =
      typeof step === 'string'
        ? ownersOfField(left, step)
        : ownersOfEntries(left, node.schema)(value ?? null);
    left = [...left.filter(ownsWhole), ...below];
    node = childOf(node, step);
  }
  return left;
}
