// What the server demands of a CRD's own schema. The shared walk does not enter `items`, so this has its own.
import { Budget } from '../../cel/budget.js';
import { outlineOf, type RuleOutline } from '../../cel/outline.js';
import { isInvalidPattern } from '../../cel/pattern.js';
import { isObject, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { MAX_DEPTH, tooDeep } from '../../manifest/limits.js';
import { memoise } from '../../manifest/memoise.js';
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
const RESOURCE_FIELDS = ['apiVersion', 'kind', 'metadata'];

/** Enough to compile some fifty odd patterns of one CRD. The server judges any others. */
const STEPS_FOR_PATTERNS = 200_000;

/** Serves one CRD, which repeats a few rules and patterns many times. */
interface Compiler {
  outlineOf: (rule: string) => RuleOutline;
  isInvalidPattern: (pattern: string) => boolean;
}

export function compilerForCrd(): Compiler {
  const budget = new Budget(STEPS_FOR_PATTERNS);
  return {
    outlineOf: memoise(outlineOf),
    isInvalidPattern: memoise((pattern: string) => isInvalidPattern(pattern, budget)),
  };
}

function hasType(value: NonNullable<Json>, { type, format }: JsonObject): boolean {
  if (type === 'integer') return Number.isInteger(value);
  // With any format, the server takes a string or a list for every type but a number.
  if (format && type !== 'number' && (typeof value === 'string' || Array.isArray(value))) return true;
  if (type === 'array') return Array.isArray(value);
  return type === 'object' ? isObject(value) : typeof value === type;
}

function defaultFitsSchema(node: JsonObject, broken: Broken): void {
  const { type, default: preset } = node;
  if (!isSet(preset) || !TYPES.includes(type ?? null)) return;
  if (node[INT_OR_STRING] !== true && !hasType(preset, node)) {
    broken("a default must have its schema's type", 'default');
  } else if (typeof preset === 'string' && hasItems(node.enum) && !listOf(node.enum).includes(preset)) {
    broken("a default must be in its schema's enum", 'default');
  }
}

function typeFitsKeywords(node: JsonObject, broken: Broken): void {
  const { type, items, additionalProperties } = node;
  if (!type) {
    if (node[KEEPS_UNKNOWN] !== true && node[INT_OR_STRING] !== true) broken('a schema needs a type', 'type');
  } else if (!TYPES.includes(type)) {
    broken('a type must be object, array, string, integer, number or boolean', 'type');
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
    default:
      if (UNSUPPORTED.has(name) && (name === '$ref' || Object.keys(value).length > 0)) {
        broken('a CRD may not use this keyword', name);
      }
  }
}

/** Whether a chain of fields leaves what a schema declares. Of a map or a resource's own fields nothing is said. */
function isUndeclared(node: JsonObject, fields: readonly string[]): boolean {
  let owner = node;
  for (const field of fields) {
    if (owner.type !== 'object' || !isObject(owner.properties) || isSet(owner.additionalProperties))
      return false;
    if (owner[KEEPS_UNKNOWN] === true || RESOURCE_FIELDS.includes(field)) return false;
    const child = valueAt(owner.properties, field);
    if (child === undefined) return true;
    owner = mapOf(child);
  }
  return false;
}

function rulesCompile(node: JsonObject, broken: Broken, compiler: Compiler): void {
  forEachMap(node[RULES], ({ rule }, index) => {
    const { isWellFormed, selections } = compiler.outlineOf(textOf(rule));
    if (textOf(rule).trim() === '') broken('a validation needs a rule', RULES, index, 'rule');
    else if (!isWellFormed) broken('a rule must be a CEL expression', RULES, index, 'rule');
    else if (selections.some((fields) => isUndeclared(node, fields)))
      broken('a rule may read only the fields that its schema declares', RULES, index, 'rule');
  });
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

export function structuralSchema(root: JsonObject, report: Broken, start: Path, compiler: Compiler): void {
  const path = [...start];
  const broken: Broken = (rule, ...steps) => report(rule, ...path, ...steps);
  const enter = (step: string, child: Json | undefined, isInMap: boolean): void => {
    path.push(step);
    visit(mapOf(child), isInMap);
    path.pop();
  };
  const visit = (node: JsonObject, isInMap: boolean): void => {
    if (path.length > MAX_DEPTH) throw tooDeep();
    typeFitsKeywords(node, broken);
    // The server validates no default anywhere below additionalProperties.
    if (!isInMap) defaultFitsSchema(node, broken);
    for (const name in node) {
      const value = node[name];
      if (!isSet(value) || name === 'description' || name === 'type') continue;
      if (name === 'properties') {
        const properties = mapOf(value);
        path.push(name);
        for (const field in properties) enter(field, properties[field], isInMap);
        path.pop();
      } else if (name === RULES) rulesCompile(node, broken, compiler);
      else if (name === 'pattern') {
        if (compiler.isInvalidPattern(textOf(value)))
          broken("a pattern must be in Go's syntax, which has no lookahead or back reference", name);
      } else if (name !== 'items' && name !== 'additionalProperties') keyword(node, name, value, broken);
      else if (isObject(value)) enter(name, value, isInMap || name === 'additionalProperties');
    }
  };
  rootIsResource(root, broken);
  visit(root, false);
}
