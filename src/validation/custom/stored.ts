// The API server prunes an object and fills in its defaults before it validates it.
import { isObject, stringAt, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { MAX_DEPTH, tooDeep } from '../../manifest/limits.js';
import { ANY_TYPE, childSchema, OBJECT_META, withoutEmpty, type Schema } from '../../schema/schema.js';
import { generatedName } from '../builtin/metadata.js';
import type { Validation } from './validation.js';

/** A field is copied here, and once more when it becomes a CEL value. */
const STEPS_PER_FIELD = 20;

/** A field as the server validates it, without its own defaults filled in. Undefined if it is absent. */
export function storedField(
  object: JsonObject,
  key: string,
  schema: Schema,
  validation: Validation,
): Json | undefined {
  if (key === 'status' && validation.hasStatus && schema === validation.root) return undefined;
  const value = valueAt(object, key);
  const child = childSchema(schema, key);
  // What server-side apply lets in is pruned only after validation.
  if (child === undefined) return schema.keepsUnknown || validation.serverSideApply ? value : undefined;
  if (value === undefined) return schema.properties?.get(key)?.default ?? undefined;
  if (value !== null || child.nullable) return value;
  return child.default ?? (validation.serverSideApply && child.types === ANY_TYPE ? null : undefined);
}

export function storedFields(object: JsonObject, schema: Schema, validation: Validation): [string, Json][] {
  const keys = Object.keys(object);
  validation.budget.spend(10 + (schema.properties?.size ?? 0) / 2);
  for (const [key, child] of schema.properties ?? [])
    if (child.default !== undefined && !Object.hasOwn(object, key)) keys.push(key);
  validation.budget.spend(keys.length * STEPS_PER_FIELD);
  const fields: [string, Json][] = [];
  for (const key of keys) {
    const value = storedField(object, key, schema, validation);
    if (value !== undefined) fields.push([key, value]);
  }
  return fields;
}

/** A copy of a value as the server validates it. */
export function stored(value: Json, schema: Schema | undefined, validation: Validation, depth = 0): Json {
  if (depth > MAX_DEPTH) throw tooDeep();
  // Pays in advance for the parsing of a formatted string, which happens where no budget is at hand.
  if (typeof value === 'string' && schema?.constraints?.format)
    validation.budget.spend(50 + 2 * value.length);
  if (schema === undefined || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const { items } = schema;
    validation.budget.spend(2 + 2 * value.length);
    const filler = items?.nullable ? null : (items?.default ?? null);
    return value.map((item) => stored(item ?? filler, items, validation, depth + 1));
  }
  const copy = Object.create(null) as JsonObject;
  for (const [key, field] of storedFields(value, schema, validation)) {
    const child = childSchema(schema, key);
    copy[key] = stored(field, child, validation, depth + 1);
    if (child?.name === OBJECT_META) copy[key] = storedMetadata(copy[key], schema, validation, depth);
  }
  return copy;
}

function storedMetadata(written: Json, resource: Schema, validation: Validation, depth: number): Json {
  if (!isObject(written)) return written;
  const metadata = withoutEmpty(written);
  const prefix = stringAt(metadata, 'generateName');
  if (resource === validation.root && prefix !== undefined) metadata.name ??= generatedName(prefix);
  return { ...metadata, ...(stored(metadata, resource.ownMetadata, validation, depth + 1) as JsonObject) };
}
