import type { Json } from '../../manifest/json.js';
import { ANY_TYPE, childSchema, type Schema } from '../../schema/schema.js';

/**
 * The nulls in a map or list that reach validation, each with its schema. A create drops a null field, and
 * server-side apply does not. A null item of a typed list is left out, since the walk finds that.
 */
export function validatedNulls(
  value: Json,
  schema: Schema,
  serverSideApply: boolean,
): [string | number, Schema][] {
  const nulls: [string | number, Schema][] = [];
  if (typeof value !== 'object' || value === null) return nulls;
  const isList = Array.isArray(value);
  for (const step of isList ? value.keys() : Object.keys(value)) {
    if ((value as Record<string | number, Json>)[step] !== null) continue;
    const child = childSchema(schema, step);
    if (child === undefined || child.name !== undefined) continue;
    const isKept = isList ? child.types === ANY_TYPE : serverSideApply;
    if (child.nullable || (isKept && child.default === undefined)) nulls.push([step, child]);
  }
  return nulls;
}
