import { isObject, valueAt, type Json } from '../manifest/json.js';
import { childSchema, type Schema } from './schema.js';

/**
 * A manifest laid over a stored object, keeping all of that which an apply could keep.
 * The manifest's list entries stay at their indexes.
 */
export function overlay(
  stored: Json | undefined,
  written: Json | undefined,
  schema: Schema | undefined,
): Json | undefined {
  if (written === undefined || written === null) return stored ?? written;
  if (schema === undefined) return written;
  if (isObject(written) && isObject(stored)) {
    const keys = new Set([...Object.keys(written), ...Object.keys(stored)]);
    return Object.fromEntries(
      [...keys].map((key) => [
        key,
        overlay(valueAt(stored, key), valueAt(written, key), childSchema(schema, key)),
      ]),
    );
  }
  if (!Array.isArray(written) || !Array.isArray(stored) || schema.listKeys === undefined) return written;
  const others = new Map(stored.map((entry) => [entryKey(entry, schema), entry]));
  const merged = written.map(
    (entry) => overlay(others.get(entryKey(entry, schema)), entry, schema.items) ?? null,
  );
  for (const entry of written) others.delete(entryKey(entry, schema));
  return [...merged, ...others.values()];
}

/** What tells an entry from the others in a list with keys. */
export function entryKey(entry: Json, { listKeys = [], items }: Schema): string {
  if (listKeys.length === 0) return JSON.stringify(entry);
  return JSON.stringify(listKeys.map((key) => valueAt(entry, key) || items?.properties?.get(key)?.default));
}
