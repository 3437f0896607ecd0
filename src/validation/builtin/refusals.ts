// Runs the tables on one event of the walk: on all of a built-in kind, and on any other kind's metadata.
import { isObject, type Json, type JsonObject } from '../../manifest/json.js';
import { groupKindOf } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import { childSchema, OBJECT_META, schemaAt, type Schema } from '../../schema/schema.js';
import type { Fate, Refusal, Refuse } from '../refusal.js';
import { dnsLabel, pathSegment } from '../syntax/names.js';
import { oneOf, type Syntax } from '../syntax/syntax.js';
import { refusalOfAmbiguousAddress, refusalOfGatedValue, unlessNewer } from './by-version.js';
import { COMPONENTS } from './components.js';
import { decodingOf } from './decoding.js';
import { isSet, mapOf, textOf } from './go-values.js';
import { generatedName, nameSyntaxOf } from './metadata.js';
import type { Broken, Field, Candidate } from './table.js';
import { isValidatedAt } from './unvalidated.js';

/** Reviews are answered and not stored, and the server makes up a LimitRange's name. */
const NEEDS_NO_NAME = /^(auth(entication|orization)\.k8s\.io\/|\/(LimitRange|ComponentStatus)$)/;

export function findInvalidValues(
  refuse: Refuse,
  candidate: Candidate,
  path: Path,
  value: Json,
  schema: Schema,
): void {
  if (typeof value !== 'object') {
    if (candidate.kind.source === 'builtin') checkScalar(refuse, candidate, path, value, schema);
    return;
  }
  const fields = COMPONENTS.get(schema.name)?.fields;
  if (fields === undefined || !isObject(value)) return;
  if (schema.name === OBJECT_META) checkNames(refuse, candidate, path, value);
  for (const key in value) {
    const field = fields.get(key);
    const child = value[key];
    if (field !== undefined && isSet(child)) checkField(refuse, candidate, path, key, child, field);
  }
}

function checkScalar(refuse: Refuse, candidate: Candidate, path: Path, value: Json, schema: Schema): void {
  const syntax = decodingOf(schema);
  if (syntax?.accepts(value) === false) {
    const isSecretData = candidate.kind.kind === 'Secret' && path[0] === 'data';
    refuse({
      path: [...path],
      fault: { type: 'invalid', demand: syntax.demand },
      fate: 'undecodable',
      hint: () => (isSecretData ? { type: 'use', field: 'stringData' } : syntax.cure?.(value)),
    });
  }
  const options = schema.constraints?.enum;
  if (options === undefined || (value === '' && typeof path.at(-1) === 'string')) return;
  if (options.includes(value))
    refuseIfValidated(refuse, candidate, refusalOfGatedValue(candidate, path, value));
  else if (!hasOwnSyntax(candidate.schema, path))
    invalid(refuse, candidate, [...path], value, oneOf(...options.map(textOf)));
}

function refuseIfValidated(refuse: Refuse, candidate: Candidate, refusal: Refusal | undefined): void {
  if (refusal !== undefined && isValidatedAt(candidate, refusal.path)) refuse(refusal);
}

// A table narrows some enums, and gives others that older schemas lack.
function hasOwnSyntax(root: Schema, path: Path): boolean {
  const at = path.findLastIndex((step) => typeof step === 'string');
  const owner = schemaAt(root, path.slice(0, at));
  const field =
    typeof owner === 'string' ? undefined : COMPONENTS.get(owner.name)?.fields.get(String(path[at]));
  return (field?.each ?? field)?.options !== undefined;
}

function checkField(
  refuse: Refuse,
  candidate: Candidate,
  path: Path,
  key: string,
  value: Json,
  field: Field,
): void {
  const { accepts, each, keys, strict } = field;
  const isUnset = value === '' ? !field.pointer : value === 0 && !field.pointer && !field.required;
  if (accepts !== undefined && !isUnset && !accepts(value)) {
    invalid(refuse, candidate, [...path, key], value, field as Syntax);
  } else if (strict?.accepts(value) === false) {
    refuseIfValidated(refuse, candidate, refusalOfAmbiguousAddress(candidate, [...path, key], value, strict));
  }
  if (Array.isArray(value)) {
    for (let index = 0; each !== undefined && index < value.length; index++) {
      const item = value[index] ?? '';
      if (!each.accepts(item)) invalid(refuse, candidate, [...path, key, index], item, each);
      else if (each.strict?.accepts(item) === false)
        refuseIfValidated(
          refuse,
          candidate,
          refusalOfAmbiguousAddress(candidate, [...path, key, index], item, each.strict),
        );
    }
  } else if (isObject(value) && (keys ?? each) !== undefined) {
    for (const name in value) {
      const entry = value[name];
      // A patch takes a null for the removal of its key.
      if (!isSet(entry)) continue;
      if (keys?.accepts(name) === false) {
        invalid(refuse, candidate, [...path, key, name], name, {
          ...keys,
          demand: keys.demand.replace(/^be /, 'have a key that is '),
        });
      } else if (each?.accepts(entry) === false)
        invalid(refuse, candidate, [...path, key, name], entry, each);
    }
  }
}

function checkNames(refuse: Refuse, candidate: Candidate, path: Path, metadata: JsonObject): void {
  const isRoot = path.length === 1;
  if (!isRoot && candidate.kind.source !== 'crd') return;
  const syntax = isRoot ? nameSyntaxOf(candidate) : pathSegment;
  const [name, prefix, namespace] = [
    textOf(metadata.name),
    textOf(metadata.generateName),
    textOf(metadata.namespace),
  ];
  if (name !== '' && !syntax.accepts(name)) invalid(refuse, candidate, [...path, 'name'], name, syntax);
  if (name === '' && prefix !== '' && !syntax.accepts(generatedName(prefix))) {
    invalid(refuse, candidate, [...path, 'generateName'], generatedName(prefix), syntax);
  }
  if (namespace !== '' && (!isRoot || candidate.kind.namespaced) && !dnsLabel.accepts(namespace)) {
    invalid(refuse, candidate, [...path, 'namespace'], namespace, dnsLabel);
  }
}

function invalid(
  refuse: Refuse,
  candidate: Candidate,
  path: Path,
  value: Json,
  syntax: Syntax & Field,
): void {
  const { demand, cure, options, narrows } = syntax;
  const schema = schemaAt(candidate.schema, path);
  const isListed = typeof schema === 'object' ? schema.constraints?.enum?.includes(value) : undefined;
  if (isListed && options && !narrows) return;
  const refusal: Refusal = {
    path,
    fault: { type: 'invalid', demand },
    fate: 'refused',
    byTable: isListed !== false,
    hint: () => cure?.(value),
  };
  refuseIfValidated(refuse, candidate, unlessNewer(refusal, candidate, value));
}

export function findMissingFields(
  refuse: Refuse,
  candidate: Candidate,
  path: Path,
  value: Json,
  schema: Schema,
): void {
  if (typeof value !== 'object' || value === null) return;
  if (Array.isArray(value)) {
    // Go decodes a null item as an empty one, and the walk does not enter it.
    if (schema.items?.name === undefined || !value.includes(null)) return;
    for (const [index, item] of value.entries()) {
      if (item === null) findMissingFields(refuse, candidate, [...path, index], {}, schema.items);
    }
    return;
  }
  if (path.length === 0) checkHasName(refuse, candidate, mapOf(value.metadata));
  if ((schema.name === undefined && candidate.kind.source === 'crd') || path[0] === 'status') return;
  const component = COMPONENTS.get(schema.name);
  for (const key of component?.required ?? []) {
    if (!isBlank(value[key])) continue;
    const isRefused = isValidatedAt(candidate, [...path, key]);
    if (!isRefused && (isSet(value[key]) || !schema.required?.includes(key))) continue;
    refuse({
      path: [...path, key],
      fault: { type: 'missing' },
      fate: isRefused ? fateAt(candidate, path) : 'tolerated',
      byTable: isSet(value[key]) || !schema.required?.includes(key),
    });
  }
  for (const key of schema.required ?? []) {
    if (isSet(value[key]) || component?.fields.get(key)?.required) continue;
    if (schema.properties?.get(key)?.default !== undefined) continue;
    refuse({ path: [...path, key], fault: { type: 'missing' }, fate: 'tolerated' });
  }
}

const isBlank = (value: Json | undefined): boolean =>
  !isSet(value) || value === '' || (Array.isArray(value) && value.length === 0);

function checkHasName(refuse: Refuse, { kind }: Candidate, { name, generateName }: JsonObject): void {
  if (
    !isBlank(name) ||
    !isBlank(generateName) ||
    kind.source === 'aggregated' ||
    NEEDS_NO_NAME.test(groupKindOf(kind))
  )
    return;
  refuse({ path: ['metadata', 'name'], fault: { type: 'missing' }, fate: 'refused' });
}

export function findBrokenRules(
  refuse: Refuse,
  candidate: Candidate,
  path: Path,
  value: Json,
  schema: Schema,
): void {
  if (!isObject(value)) return;
  const rules = COMPONENTS.get(schema.name)?.rules;
  if (rules === undefined || rules.length === 0) return;
  const reporter =
    (fate?: Fate): Broken =>
    (rule, ...steps) => {
      const at = [...path, ...steps];
      if (isValidatedAt(candidate, at))
        refuse({
          path: at,
          fault: { type: 'broken', rule },
          fate: fate ?? fateAt(candidate, path),
          byTable: true,
        });
    };
  const [broken, warn] = [reporter(), reporter('tolerated')];
  for (const rule of rules) rule(value, broken, candidate, path, warn);
}

/** A merge can add to a map, unless that lies in a list without keys, which is replaced whole. */
function fateAt({ schema: root }: Candidate, path: Path): Fate {
  let schema: Schema | undefined = root;
  for (const step of path) {
    if (typeof step === 'number' && schema?.listKeys === undefined) return 'refused';
    schema &&= childSchema(schema, step);
  }
  return 'refused-unless-merged';
}
