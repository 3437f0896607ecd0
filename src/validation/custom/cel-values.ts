// A stored value as CEL sees it: the schema decides its type.
import { escapedName } from '../../cel/outline.js';
import { duration, parseDate, parseTimestamp, timestamp } from '../../cel/time.js';
import { Opaque, type CelMap, type List, type Value } from '../../cel/values.js';
import { isObject, type Json, type JsonObject } from '../../manifest/json.js';
import { typeOf, TYPES } from '../../schema/types.js';
import { ANY_TYPE, childSchema, type Schema } from '../../schema/schema.js';
import { formatNamed, parseLooseDuration } from './formats.js';

/** Undefined for a value of the wrong type or format, or without a required field, on which the server runs no rule. */
export function celValue(value: Json, schema: Schema | undefined): Value | undefined {
  if (schema === undefined || schema.types === ANY_TYPE) return unreadable();
  if (value === null) return schema.nullable ? null : undefined;
  if ((schema.types & typeOf(value)) === 0) return undefined;
  if (isObject(value)) return fieldsOf(value, schema);
  if (Array.isArray(value)) return schema.types === TYPES.array ? listOf(value, schema) : unreadable();
  if (typeof value === 'string') return schema.types & TYPES.integer ? value : formatted(value, schema);
  if (typeof value !== 'number' || schema.types & TYPES.number) return value;
  return Number.isSafeInteger(value) ? BigInt(value) : unreadable();
}

/** Stands for a value that CEL here cannot hold exactly. A rule that reads it is not run. */
function unreadable(): Opaque {
  return new Opaque('such a value', undefined);
}

function fieldsOf(object: JsonObject, schema: Schema): CelMap | undefined {
  if (schema.name === undefined && schema.required?.some((field) => !Object.hasOwn(object, field)))
    return undefined;
  const fields: CelMap = new Map();
  const isMap = !schema.properties?.size;
  for (const key in object) {
    const field = object[key] as Json;
    if (field === null && !isMap) continue;
    const value = celValue(field, childSchema(schema, key));
    if (value === undefined) return undefined;
    // Since Kubernetes 1.31 a reserved word needs no escape.
    fields.set(key, value);
    if (!isMap) fields.set(escapedName(key), value);
  }
  return fields;
}

function listOf(items: Json[], schema: Schema): List | undefined {
  const list = items.map((item) => celValue(item, schema.items));
  if (list.includes(undefined)) return undefined;
  if (list.length > 0 && schema.listKeys === undefined) return list as List;
  return Object.assign(list as List, {
    identifiedBy: schema.listKeys,
    zero: schema.items && zeroOf(schema.items),
  });
}

function zeroOf({ types, constraints }: Schema): Value | undefined {
  if (constraints?.format === 'duration') return duration(0n);
  if (types === TYPES.integer) return 0n;
  return types === (TYPES.integer | TYPES.number) ? 0 : undefined;
}

function formatted(text: string, { constraints }: Schema): Value | undefined {
  const format = constraints?.format;
  const syntax = format === undefined ? undefined : formatNamed(format);
  if (syntax?.since === undefined && syntax?.accepts(text) === false) return undefined;
  const time = (nanos: bigint | undefined, make: (nanos: bigint) => Value): Value =>
    nanos === undefined ? unreadable() : make(nanos);
  switch (format) {
    case 'duration':
      return time(parseLooseDuration(text), duration);
    case 'date':
      return time(parseDate(text), timestamp);
    case 'date-time':
      return time(parseTimestamp(text), timestamp);
    case 'byte':
      return new Uint8Array(Buffer.from(text, 'base64'));
    default:
      return text;
  }
}
