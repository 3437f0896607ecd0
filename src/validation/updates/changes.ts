import { arrayAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { entryKey } from '../../schema/overlay.js';
import { childSchema, type Schema } from '../../schema/schema.js';
import { amountOf, exceeds } from '../syntax/quantity.js';

// A verdict must not confirm a guess at a secret. The server rewrites or ignores the last three.
const NOT_COMPARED =
  /(^|\.)(command|args|(env|httpHeaders)\.value|volumeClaimTemplates\.(apiVersion|kind|status)|creationTimestamp|serviceAccount)$/;

/**
 * The first place where a manifest gives a value other than the stored one. What it leaves out or leaves empty
 * is no change, since the stored object has defaults, and whatever others have added.
 */
export function firstChange(
  written: Json | undefined,
  stored: Json | undefined,
  schema: Schema | undefined,
  path: Path,
): Path | undefined {
  if (schema === undefined || written === undefined || written === null || written === '') return undefined;
  if (NOT_COMPARED.test(path.filter((step) => typeof step === 'string').join('.'))) return undefined;
  if (Array.isArray(written))
    return firstChangeInList(written, Array.isArray(stored) ? stored : [], schema, path);
  if (isObject(written)) {
    for (const [key, child] of Object.entries(written)) {
      const change = firstChange(child, valueAt(stored, key), childSchema(schema, key), [...path, key]);
      if (change !== undefined) return change;
    }
    return undefined;
  }
  // Go takes a zero for an unset number, and leaves a false one out.
  if (written === 0 || (written === false && stored === undefined)) return undefined;
  if (!schema.name?.endsWith('.Quantity')) return written === stored ? undefined : path;
  const [now, before = 0] = [amountOf(written), amountOf(stored)];
  return exceeds(now, before) || exceeds(before, now) ? path : undefined;
}

function firstChangeInList(written: Json[], stored: Json[], schema: Schema, path: Path): Path | undefined {
  const byKey = schema.listKeys && new Map(stored.map((entry) => [entryKey(entry, schema), entry]));
  // Of two entries with one key, which is merged with which is not certain.
  if (byKey !== undefined && byKey.size < stored.length) return undefined;
  if (byKey === undefined && written.length > 0 && written.length !== stored.length) return path;
  for (const [index, entry] of written.entries()) {
    const before = byKey === undefined ? stored[index] : byKey.get(entryKey(entry, schema));
    const change = firstChange(entry, before, schema.items, [...path, index]);
    if (change !== undefined) return change;
  }
  return undefined;
}

/** The managers that wrote the field, or the nearest map or list around it that is stored. */
export function managersOf(stored: JsonObject, path: Path): string[] {
  const entries = arrayAt(stored, 'metadata', 'managedFields').filter(
    (entry) => stringAt(entry, 'subresource') === undefined,
  );
  // Indexes do not carry over to managedFields, so a list counts as a whole.
  const end = path.findIndex(
    (step, at) => typeof step === 'number' || valueAt(stored, ...path.slice(0, at + 1)) === undefined,
  );
  const keys = path.slice(0, end < 0 ? undefined : end).map((step) => `f:${step}`);
  const owns = (fields: Json | undefined, [key, ...rest]: string[]): boolean =>
    isObject(fields) &&
    (key === undefined || Object.keys(fields).length === 0 || owns(valueAt(fields, key), rest));
  const owners = entries.filter((entry) => owns(valueAt(entry, 'fieldsV1', keys[0] ?? ''), keys.slice(1)));
  return owners.map((entry) => stringAt(entry, 'manager') ?? '');
}
