// Whether two values of a built-in kind are the same to the API server, once it has decoded and defaulted them.
import { isObject, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { childSchema, shortName, type Schema } from '../../schema/schema.js';
import { isSet, listOf, mapOf } from '../builtin/go-values.js';
import { amountOf } from '../syntax/quantity.js';
import { defaultOf } from './defaults.js';

/** The server rewrites or ignores these. */
const NOT_COMPARED: Record<string, readonly string[] | undefined> = {
  PersistentVolumeClaim: ['apiVersion', 'kind', 'status'],
  ObjectMeta: ['creationTimestamp'],
  PodSpec: ['serviceAccount'],
};

/** The first place at or below a field where the new map certainly differs from the stored one. */
export function firstChange(
  now: JsonObject,
  before: JsonObject,
  schema: Schema,
  field: string,
): Path | undefined {
  const child = childSchema(schema, field);
  if (child === undefined || NOT_COMPARED[shortName(schema) ?? '']?.includes(field)) return undefined;
  const [given, stored] = [valueAt(now, field), valueAt(before, field)];
  if (schema.values !== undefined) {
    // In a map of strings, an empty value is a value.
    const isSame = given === null ? !stored : stored !== undefined && !changeIn(given, stored, child);
    return isSame ? undefined : [field];
  }
  const old = stored ?? defaultOf(schema, before, field);
  // Go tells a zero from an unset field only behind a pointer, and the schema does not say which fields are.
  const readings = [...(isSet(given) ? [given] : []), ...(given ? [] : [defaultOf(schema, now, field)])];
  const isZeroKept = !old && schema.required?.includes(field);
  const changes = readings.map((value) => changeIn(value, isZeroKept ? undefined : old, child));
  if (isZeroKept && !given) return undefined;
  return changes.includes(undefined) ? undefined : [field, ...(changes[0] ?? [])];
}

function changeIn(now: Json | undefined, before: Json | undefined, schema: Schema): Path | undefined {
  if (isObject(now) || isObject(before)) {
    const [given, stored] = [mapOf(now), mapOf(before)];
    // Defaults go only into a map that is there.
    if (isSet(now) !== isSet(before) && Object.keys(isSet(now) ? given : stored).length === 0)
      return undefined;
    for (const field of new Set([...Object.keys(given), ...Object.keys(stored)])) {
      const change = firstChange(given, stored, schema, field);
      if (change !== undefined) return change;
    }
    return undefined;
  }
  if (Array.isArray(now) || Array.isArray(before)) return changeInList(listOf(now), listOf(before), schema);
  if (shortName(schema) !== 'Quantity' || !isSet(now) || !isSet(before))
    return (now ?? undefined) === (before ?? undefined) ? undefined : [];
  const [amount, stored] = [amountOf(now), amountOf(before)];
  return amount === undefined || stored === undefined || amount === stored ? undefined : [];
}

function changeInList(now: readonly Json[], before: readonly Json[], { items }: Schema): Path | undefined {
  if (now.length !== before.length) return [];
  for (const [index, entry] of now.entries()) {
    const change = items && changeIn(entry ?? (isObject(before[index]) ? {} : ''), before[index], items);
    if (change !== undefined) return [index, ...change];
  }
  return undefined;
}
