import { isObject, stringAt, stringsAt, type Json, type JsonObject } from '../manifest/json.js';
import { MAX_DEPTH, tooDeep } from '../manifest/limits.js';
import { constraintsOf, hasStringFormat, type Constraints } from './constraints.js';
import { TYPES } from './types.js';

const TYPES_BY_NAME = new Map<unknown, number>(Object.entries(TYPES));

/**
 * The part of an OpenAPI schema that decides a verdict, as plain data that can be stored or sent.
 * Users' snapshots store it, with its constraints: a key may be added, but to change what one says
 * takes a new format in `cluster/snapshot.ts`.
 */
export interface CompactSchema {
  /** The name of a shared component, which stands for the whole schema. */
  ref?: string;
  /** Absent when any type will do. */
  types?: number;
  properties?: [string, CompactSchema][];
  /** The schema of a map's values. `true` takes any value, yet declares no field inside it. */
  values?: CompactSchema | true;
  items?: CompactSchema;
  keepsUnknown?: boolean;
  /** Has `apiVersion`, `kind` and `metadata`, whatever its properties say. */
  resource?: boolean;
  nullable?: boolean;
  default?: Json;
  required?: string[];
  /** The fields that identify a list's entries. Empty for a set. */
  listKeys?: string[];
  /** A CRD's map that server-side apply replaces whole. */
  atomic?: boolean;
  constraints?: Constraints;
}

export type Components = Record<string, CompactSchema>;

/** `builtin` kinds are decoded into Go structs. The others are pruned by their schema, or might be. */
export type KindSource = 'builtin' | 'crd' | 'aggregated';

export interface CompactOptions {
  source: KindSource;
  /** For a legacy CRD with `spec.preserveUnknownFields`. */
  neverPruned?: boolean;
}

/** Takes any JSON: a CRD in a release record has not been validated by anyone yet. */
export function compactSchema(
  root: Json | undefined,
  { source, neverPruned }: CompactOptions,
): CompactSchema {
  const compact = (raw: Json | undefined, inheritsUnknown: boolean, depth: number): CompactSchema => {
    if (depth > MAX_DEPTH) throw tooDeep();
    if (!isObject(raw)) return { keepsUnknown: true };
    const ref = source === 'crd' ? undefined : referenceOf(raw);
    if (ref !== undefined) return { ref };

    const schema: CompactSchema = {};
    const types = typesOf(raw, source);
    if (types !== 0) schema.types = types;
    if (isObject(raw.properties)) {
      const { properties } = raw;
      schema.properties = Object.keys(properties).map((name) => [
        name,
        compact(properties[name], false, depth + 1),
      ]);
    }
    const values = raw.additionalProperties;
    if (isObject(values)) schema.values = compact(values, false, depth + 1);
    else if (typeof values === 'boolean') schema.values = neverPruned ? { keepsUnknown: true } : true;

    const keepsUnknown =
      neverPruned || inheritsUnknown || raw['x-kubernetes-preserve-unknown-fields'] === true;
    if (keepsUnknown || isOpaque(schema, source)) schema.keepsUnknown = true;
    if (raw.items !== undefined) schema.items = compact(raw.items, keepsUnknown, depth + 1);
    else if (types & TYPES.array && source === 'crd') schema.items = { keepsUnknown };
    if (raw['x-kubernetes-embedded-resource'] === true) schema.resource = true;
    if (raw.nullable === true) schema.nullable = true;
    if (hasDefault(raw, source)) schema.default = raw.default;
    if (raw.required !== undefined) schema.required = stringsAt(raw, 'required');
    const listKeys = listKeysOf(raw, source);
    if (listKeys !== undefined) schema.listKeys = listKeys;
    if (source === 'crd' && raw['x-kubernetes-map-type'] === 'atomic') schema.atomic = true;
    const constraints = source === 'crd' ? constraintsOf(raw, types) : publishedConstraintsOf(raw, source);
    if (constraints !== undefined) schema.constraints = constraints;
    return schema;
  };
  return compact(root, false, 0);
}

function referenceOf(raw: JsonObject): string | undefined {
  const target = stringAt(Array.isArray(raw.allOf) ? raw.allOf[0] : raw, '$ref');
  return target?.slice(target.lastIndexOf('/') + 1);
}

function typesOf(raw: JsonObject, source: KindSource): number {
  if (raw['x-kubernetes-int-or-string'] === true || raw.format === 'int-or-string') {
    return TYPES.integer | TYPES.string;
  }
  if (source !== 'crd' && Array.isArray(raw.oneOf)) {
    return raw.oneOf.reduce<number>(
      (types, option) => types | (isObject(option) ? typesOf(option, source) : 0),
      0,
    );
  }
  const type = TYPES_BY_NAME.get(raw.type) ?? 0;
  if (type === TYPES.number) return TYPES.integer | TYPES.number;
  // Go reads bytes from a list of numbers too, and CRD validation lets a list pass for any formatted string.
  const takesList = source === 'crd' ? hasStringFormat(raw) : raw.format === 'byte';
  return type === TYPES.string && takesList ? TYPES.string | TYPES.array : type;
}

// A Go type with its own decoder publishes no type. An aggregated API may publish no fields either.
function isOpaque({ types, properties, values }: CompactSchema, source: KindSource): boolean {
  if (source === 'crd' || properties !== undefined || values !== undefined) return false;
  return types === undefined || source === 'aggregated';
}

// Built-in schemas give Go's zero value as the default of fields that are in fact required.
function hasDefault({ default: value }: JsonObject, source: KindSource): boolean {
  return source === 'crd' ? value !== undefined : Boolean(value) && typeof value !== 'object';
}

// Built-in kinds are validated by Go code, of which the schema shows this much. An aggregated API may enforce none of it.
function publishedConstraintsOf(raw: JsonObject, source: KindSource): Constraints | undefined {
  if (source !== 'builtin') return undefined;
  if (Array.isArray(raw.enum)) return { enum: raw.enum };
  return typeof raw.format === 'string' ? { format: raw.format } : undefined;
}

function listKeysOf(raw: JsonObject, source: KindSource): string[] | undefined {
  const listType = raw['x-kubernetes-list-type'];
  if (listType === 'set') return [];
  if (listType === 'map') return stringsAt(raw, 'x-kubernetes-list-map-keys');
  // Before Kubernetes 1.30 most built-in lists name their key only for strategic merge.
  const mergeKey = stringAt(raw, 'x-kubernetes-patch-merge-key');
  return listType === undefined && source !== 'crd' && mergeKey !== undefined ? [mergeKey] : undefined;
}
