// What the server demands of a CRD's own schema. The shared walk does not enter `items`, so this has its own.
import { isObject, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { MAX_DEPTH, tooDeep } from '../../manifest/limits.js';
import type { Path } from '../../manifest/path.js';
import { forEachMap, hasItems, isSet, listOf, mapOf, textOf } from './go-values.js';
import type { Broken } from './table.js';

const TYPES: readonly Json[] = ['object', 'array', 'string', 'integer', 'number', 'boolean'];
const UNSUPPORTED = new Set([
  '$ref',
  'id',
  'definitions',
  'dependencies',
  'patternProperties',
  'additionalItems',
]);

const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
const INT_OR_STRING = 'x-kubernetes-int-or-string';
const LIST_TYPE = 'x-kubernetes-list-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';
const MAP_TYPE = 'x-kubernetes-map-type';
const RULES = 'x-kubernetes-validations';

function hasType(value: NonNullable<Json>, type: Json): boolean {
  if (type === 'array') return Array.isArray(value);
  if (type === 'object') return isObject(value);
  // A list passes for a string with a format.
  if (type === 'string') return typeof value === 'string' || Array.isArray(value);
  return type === 'integer' ? Number.isInteger(value) : typeof value === type;
}

function typeFitsKeywords(node: JsonObject, broken: Broken): void {
  const { type, items, additionalProperties, default: preset } = node;
  if (!type) {
    if (node[KEEPS_UNKNOWN] !== true && node[INT_OR_STRING] !== true) broken('a schema needs a type', 'type');
  } else if (!TYPES.includes(type)) {
    broken('a type must be object, array, string, integer, number or boolean', 'type');
  } else if (isSet(preset) && node[INT_OR_STRING] !== true && !hasType(preset, type)) {
    broken("a default must have its schema's type", 'default');
  } else if (typeof preset === 'string' && hasItems(node.enum) && !listOf(node.enum).includes(preset)) {
    broken("a default must be in its schema's enum", 'default');
  }
  if (type === 'array' && !isSet(items)) broken('an array needs items', 'items');
  if (hasItems(items)) broken('items must be one schema', 'items');
  if (
    (additionalProperties === false || isObject(additionalProperties)) &&
    Object.keys(mapOf(node.properties)).length > 0
  ) {
    broken('properties and additionalProperties exclude each other', 'additionalProperties');
  }
}

function listKeys(node: JsonObject, broken: Broken): void {
  const items = mapOf(node.items);
  if (!hasItems(node[LIST_KEYS])) broken(`list type map needs ${LIST_KEYS}`, LIST_TYPE);
  const required = new Set(listOf(items.required));
  listOf(node[LIST_KEYS]).forEach((key, index) => {
    const field = valueAt(items.properties, textOf(key));
    const { type, default: preset } = mapOf(field);
    if (field === undefined || type === 'object' || type === 'array') {
      broken('a key must be a scalar property of the items', LIST_KEYS, index);
    } else if (!required.has(key) && !isSet(preset))
      broken('a key must be required or have a default', LIST_KEYS, index);
  });
}

function keyword(node: JsonObject, name: string, value: NonNullable<Json>, broken: Broken): void {
  switch (name) {
    case 'uniqueItems':
      if (value === true) broken(`uniqueItems is not supported; ${LIST_TYPE} set is`, name);
      return;
    case KEEPS_UNKNOWN:
      if (value === false) broken('this must be true or absent', name);
      return;
    case MAP_TYPE:
      if (node.type !== 'object' || (value !== 'atomic' && value !== 'granular')) {
        broken('a map type is atomic or granular, and needs type object', name);
      }
      return;
    case LIST_TYPE:
      if (node.type !== 'array' || (value !== 'atomic' && value !== 'set' && value !== 'map')) {
        broken('a list type is atomic, set or map, and needs type array', name);
      } else if (value === 'map') listKeys(node, broken);
      return;
    case LIST_KEYS:
      if (hasItems(value) && node[LIST_TYPE] !== 'map') broken('keys need list type map', name);
      return;
    case RULES:
      forEachMap(value, ({ rule }, index) => {
        if (textOf(rule).trim() === '') broken('a validation needs a rule', name, index, 'rule');
      });
      return;
    default:
      if (UNSUPPORTED.has(name) && (name === '$ref' || Object.keys(value).length > 0)) {
        broken('a CRD may not use this keyword', name);
      }
  }
}

function rootIsResource({ type, properties, nullable }: JsonObject, broken: Broken): void {
  if (type && type !== 'object') broken('the root must have type object', 'type');
  if (nullable === true) broken('the root may not be nullable', 'nullable');
  for (const [field, wanted] of Object.entries({
    apiVersion: 'string',
    kind: 'string',
    metadata: 'object',
  })) {
    const given = mapOf(mapOf(properties)[field]).type;
    if (given && given !== wanted) broken(`${field} must have type ${wanted}`, 'properties', field, 'type');
  }
  for (const field in mapOf(mapOf(mapOf(properties).metadata).properties)) {
    if (field === 'name' || field === 'generateName') continue;
    broken(
      'of metadata, a schema may describe only name and generateName',
      'properties',
      'metadata',
      'properties',
      field,
    );
  }
}

export function structuralSchema(root: JsonObject, report: Broken, start: Path): void {
  const path = [...start];
  const broken: Broken = (rule, ...steps) => report(rule, ...path, ...steps);
  const enter = (step: string, child: Json | undefined): void => {
    path.push(step);
    visit(mapOf(child));
    path.pop();
  };
  const visit = (node: JsonObject): void => {
    if (path.length > MAX_DEPTH) throw tooDeep();
    typeFitsKeywords(node, broken);
    for (const name in node) {
      const value = node[name];
      if (!isSet(value) || name === 'description' || name === 'type') continue;
      if (name === 'properties') {
        const properties = mapOf(value);
        path.push(name);
        for (const field in properties) enter(field, properties[field]);
        path.pop();
      } else if (name !== 'items' && name !== 'additionalProperties') keyword(node, name, value, broken);
      else if (isObject(value)) enter(name, value);
    }
  };
  rootIsResource(root, broken);
  visit(root);
}
