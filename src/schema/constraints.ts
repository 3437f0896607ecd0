import {
  arrayAt,
  entriesAt,
  isObject,
  stringAt,
  stringsAt,
  type Json,
  type JsonObject,
} from '../manifest/json.js';
import { MAX_DEPTH, tooDeep } from '../manifest/limits.js';
import { TYPES } from './types.js';

// Each type has its own, and looking for a key that is absent is most of the cost of a large CRD.
const BOUNDS = [
  { of: TYPES.integer | TYPES.number, names: ['minimum', 'maximum', 'multipleOf'] },
  { of: TYPES.string, names: ['minLength', 'maxLength'] },
  { of: TYPES.array, names: ['minItems', 'maxItems'] },
  { of: TYPES.object, names: ['minProperties', 'maxProperties'] },
] as const;

const CHOICES = ['allOf', 'anyOf', 'oneOf', 'not'] as const;

type Bound = (typeof BOUNDS)[number]['names'][number];

/** The formats that the API server knows. It ignores dashes in their names, and any other format. */
const FORMATS = [
  ...['bsonobjectid', 'byte', 'cidr', 'creditcard', 'date', 'datetime', 'duration', 'email'],
  ...['hexcolor', 'hostname', 'ipv4', 'ipv6', 'isbn', 'isbn10', 'isbn13', 'k8slongname', 'k8sshortname'],
  ...['mac', 'password', 'rgbcolor', 'ssn', 'uri', 'uuid', 'uuid3', 'uuid4', 'uuid5'],
];

export interface CelRule {
  rule: string;
  message?: string;
  fieldPath?: string;
}

/** What a CRD demands of a value, beyond its type and its fields. */
export interface Constraints extends Partial<Record<Bound, number>> {
  enum?: Json[];
  pattern?: string;
  /** As the CRD spells it. */
  format?: string;
  /** An integer with `format: int32`. */
  isInt32?: boolean;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  allOf?: Branch[];
  anyOf?: Branch[];
  oneOf?: Branch[];
  not?: Branch;
  /** Without those that compare with the stored object. */
  rules?: CelRule[];
  /** At the root: the field that the scale subresource takes for the number of replicas. */
  replicasPath?: string[];
}

/** A schema under `allOf`, `anyOf`, `oneOf` or `not`, which demands but declares nothing. */
export interface Branch extends Constraints {
  required?: string[];
  properties?: [string, Branch][];
  items?: Branch;
  /** One of its own choices is left to the server, so a value that fits the rest may still not fit. */
  isPartial?: boolean;
}

/** Takes any JSON: a CRD in a release record has not been validated by anyone yet. */
export function constraintsOf(raw: JsonObject, types: number, depth = 0): Constraints | undefined {
  let constraints: Constraints | undefined;
  for (const { of, names } of BOUNDS) {
    if (types !== 0 && (types & of) === 0) continue;
    for (const name of names) {
      const bound = raw[name];
      if (typeof bound === 'number') (constraints ??= {})[name] = bound;
    }
  }
  if (constraints?.minimum !== undefined && raw.exclusiveMinimum === true)
    constraints.exclusiveMinimum = true;
  if (constraints?.maximum !== undefined && raw.exclusiveMaximum === true)
    constraints.exclusiveMaximum = true;
  if (Array.isArray(raw.enum) && raw.enum.length > 0) (constraints ??= {}).enum = raw.enum;
  if (typeof raw.pattern === 'string') (constraints ??= {}).pattern = raw.pattern;
  if (typeof raw.format === 'string' && (types === 0 || types & TYPES.string))
    (constraints ??= {}).format = raw.format;
  if (raw.format === 'int32' && types === TYPES.integer) (constraints ??= {}).isInt32 = true;
  // The server does not prune such keys; it refuses them.
  if (raw.additionalProperties === false && raw.properties === undefined)
    (constraints ??= {}).maxProperties = 0;

  const allOf = raw.allOf && branchesOf(raw.allOf, depth);
  const anyOf = raw.anyOf && branchesOf(raw.anyOf, depth);
  const oneOf = raw.oneOf && branchesOf(raw.oneOf, depth);
  const not = raw.not && branchOf(raw.not, depth);
  if (allOf) (constraints ??= {}).allOf = allOf;
  if (anyOf) (constraints ??= {}).anyOf = anyOf;
  if (oneOf) (constraints ??= {}).oneOf = oneOf;
  if (not) (constraints ??= {}).not = not;
  const rules = raw['x-kubernetes-validations'] === undefined ? undefined : rulesOf(raw);
  if (rules?.length) (constraints ??= {}).rules = rules;
  return constraints;
}

export function hasStringFormat({ format, type }: JsonObject): boolean {
  const isText = type === 'string' || type === undefined;
  return isText && typeof format === 'string' && FORMATS.includes(format.replaceAll('-', ''));
}

/** What a version's subresources add to the constraints at its root. */
export function withSubresources(root: Constraints | undefined, version: Json): Constraints | undefined {
  const replicasPath = stringAt(version, 'subresources', 'scale', 'specReplicasPath')?.split('.').slice(1);
  return replicasPath === undefined ? root : { ...root, replicasPath };
}

function branchesOf(raw: Json, depth: number): Branch[] | undefined {
  const branches = Array.isArray(raw) ? raw.map((part) => branchOf(part, depth)) : [];
  return branches.length > 0 && branches.every((branch) => branch !== undefined) ? branches : undefined;
}

// A branch that declares a type is left to the server. Only an int-or-string or a legacy CRD can have one.
function branchOf(raw: Json | undefined, depth: number): Branch | undefined {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (!isObject(raw) || raw.type || raw.additionalProperties !== undefined) return undefined;
  const branch: Branch = constraintsOf(raw, 0, depth + 1) ?? {};
  if (CHOICES.some((choice) => raw[choice] && !branch[choice]) && !spellsIntOrString(raw))
    branch.isPartial = true;
  if (raw.required !== undefined) branch.required = stringsAt(raw, 'required');
  if (raw.items !== undefined && !(branch.items = branchOf(raw.items, depth + 1))) return undefined;
  for (const [name, child] of entriesAt(raw, 'properties')) {
    const part = branchOf(child, depth + 1);
    if (part === undefined) return undefined;
    if (Object.keys(part).length > 0) (branch.properties ??= []).push([name, part]);
  }
  return branch;
}

/** The one branch with types that a structural schema may have. It says no more than x-kubernetes-int-or-string. */
function spellsIntOrString({ anyOf }: JsonObject): boolean {
  return Array.isArray(anyOf) && anyOf.map((part) => stringAt(part, 'type')).join() === 'integer,string';
}

function rulesOf(raw: JsonObject): CelRule[] {
  return arrayAt(raw, 'x-kubernetes-validations').flatMap((entry) => {
    const rule = stringAt(entry, 'rule');
    if (rule === undefined || /(?<![.'"])\boldSelf\b/.test(rule)) return [];
    const [message, fieldPath] = [stringAt(entry, 'message'), stringAt(entry, 'fieldPath')];
    return [{ rule, ...(message && { message }), ...(fieldPath && { fieldPath }) }];
  });
}
