import { isObject, type Json } from '../manifest/json.js';
import { MAX_DEPTH, tooDeep } from '../manifest/limits.js';
import type { Path } from '../manifest/path.js';
import { ANY_TYPE, withoutEmpty, type Schema } from './schema.js';
import { typeOf } from './types.js';

/** The path is reused as the walk goes on: copy it to keep it. */
export interface Visitor {
  /** A key that the API server prunes. */
  undeclared: (path: Path, value: Json) => void;
  /** A value of a type that its schema does not allow. The walk does not enter it. */
  mismatch?: (path: Path, value: Json, schema: Schema) => void;
  /** Every other map and list that has a schema, and every scalar that has constraints or a named type. */
  value?: (path: Path, value: NonNullable<Json>, schema: Schema) => void;
}

/** Walks a value against its schema as the API server's pruning does. */
export function walk(value: Json, schema: Schema, visitor: Visitor): void {
  visit(value, schema, visitor, []);
}

function visit(value: Json, schema: Schema, visitor: Visitor, path: (string | number)[]): void {
  if (value === null) {
    // A null field counts as absent, but nothing removes a null item from a list.
    const isItem = typeof path.at(-1) === 'number';
    const isAllowed = schema.nullable || schema.types === ANY_TYPE || schema.default !== undefined;
    if (isItem && !isAllowed) visitor.mismatch?.(path, value, schema);
    return;
  }
  if ((schema.types & typeOf(value)) === 0) {
    visitor.mismatch?.(path, value, schema);
    return;
  }
  const isKnown = schema.constraints !== undefined || schema.name !== undefined;
  if (typeof value === 'object' || isKnown) visitor.value?.(path, value, schema);
  if (typeof value !== 'object') return;
  if (path.length > MAX_DEPTH) throw tooDeep();

  if (Array.isArray(value)) {
    const { items } = schema;
    if (items === undefined) return;
    for (let index = 0; index < value.length; index++) {
      path.push(index);
      visit(value[index] as Json, items, visitor, path);
      path.pop();
    }
    return;
  }
  const { properties, values, keepsUnknown, ownMetadata } = schema;
  if (ownMetadata !== undefined && isObject(value.metadata)) {
    const ofValues = { value: visitor.value, undeclared: () => undefined };
    visit(withoutEmpty(value.metadata), ownMetadata, ofValues, [...path, 'metadata']);
  }
  if (keepsUnknown && properties === undefined && values === undefined) return;
  for (const key in value) {
    const child = properties?.get(key) ?? values;
    path.push(key);
    if (child !== undefined) visit(value[key] as Json, child, visitor, path);
    else if (!keepsUnknown) visitor.undeclared(path, value[key] as Json);
    path.pop();
  }
}
