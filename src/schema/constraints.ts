import {
  arrayAt,
  isObject,
  stringAt,
  stringsAt,
  valueAt,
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
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  allOf?: Branch[];
  anyOf?: Branch[];
  oneOf?: Branch[];
  not?: Branch;
  /** Without those that compare with the stored object. */
  rules?: CelRule[];
  /** At the root: `status` is a subresource, which a write of the object leaves alone. */
  statusApart?: boolean;
  /** At the root: the field that the scale subresource takes for the number of replicas. */
  replicasPath?: string[];
}

/** A schema under `allOf`, `anyOf`, `oneOf` or `not`, which demands but declares nothing. */
export interface Branch extends Constraints {
  required?: string[];
  properties?: [string, Branch][];
  items?: Branch;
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
  if (hasStringFormat(raw)) (constraints ??= {}).format = raw.format as string;
  // The server does not prune such keys; it refuses them.
  if (raw.additionalProperties === false && raw.properties === undefined)
    (constraints ??= {}).maxProperties = 0;

  if (isChoice(raw.allOf)) (constraints ??= {}).allOf = raw.allOf.map((part) => branchOf(part, depth));
  if (isChoice(raw.anyOf)) (constraints ??= {}).anyOf = raw.anyOf.map((part) => branchOf(part, depth));
  if (isChoice(raw.oneOf)) (constraints ??= {}).oneOf = raw.oneOf.map((part) => branchOf(part, depth));
  if (isObject(raw.not)) (constraints ??= {}).not = branchOf(raw.not, depth);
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
  const statusApart = isObject(valueAt(version, 'subresources', 'status'));
  if (replicasPath === undefined && !statusApart) return root;
  return { ...root, ...(statusApart && { statusApart }), ...(replicasPath && { replicasPath }) };
}

// A branch may name a type only to spell out x-kubernetes-int-or-string, which the types say already.
function isChoice(branches: Json | undefined): branches is Json[] {
  return Array.isArray(branches) && branches.length > 0 && stringAt(branches[0], 'type') === undefined;
}

function branchOf(raw: Json | undefined, depth: number): Branch {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (!isObject(raw)) return {};
  const branch: Branch = constraintsOf(raw, 0, depth + 1) ?? {};
  if (raw.required !== undefined) branch.required = stringsAt(raw, 'required');
  if (raw.items !== undefined) branch.items = branchOf(raw.items, depth + 1);
  const properties = Object.entries(isObject(raw.properties) ? raw.properties : {})
    .map(([name, child]): [string, Branch] => [name, branchOf(child, depth + 1)])
    .filter(([, child]) => Object.keys(child).length > 0);
  if (properties.length > 0) branch.properties = properties;
  return branch;
}

function rulesOf(raw: JsonObject): CelRule[] {
  return arrayAt(raw, 'x-kubernetes-validations').flatMap((entry) => {
    const rule = stringAt(entry, 'rule');
    if (rule === undefined || /(?<![.'"])\boldSelf\b/.test(rule)) return [];
    const [message, fieldPath] = [stringAt(entry, 'message'), stringAt(entry, 'fieldPath')];
    return [{ rule, ...(message && { message }), ...(fieldPath && { fieldPath }) }];
  });
}
