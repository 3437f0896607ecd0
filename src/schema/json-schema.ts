// Catalogues publish each version of a CRD as a JSON Schema. This turns one back into what the CRD said.
import {
  arrayAt,
  entriesAt,
  isObject,
  stringsAt,
  valueAt,
  type Json,
  type JsonObject,
} from '../manifest/json.js';
import { MAX_DEPTH, tooDeep } from '../manifest/limits.js';
import type { TypeName } from '../manifest/manifest.js';
import { compactSchema } from './compact.js';
import type { KindDefinition } from './kind.js';

/** Says why a file defines no kind. */
export class JsonSchemaError extends Error {}

const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
const INT_OR_STRING = 'x-kubernetes-int-or-string';

/** No CRD has these, and to pass over one would accept or refuse the wrong fields. */
const FOREIGN_KEYWORDS = [
  ...['$ref', 'patternProperties', 'propertyNames', 'unevaluatedProperties'],
  ...['dependencies', 'dependentRequired', 'dependentSchemas', 'if', 'contains', 'prefixItems'],
];

/** Throws a JsonSchemaError or a LimitError. */
export function defineFromJsonSchema({ group, version, kind }: TypeName, root: Json): KindDefinition {
  if (!isObject(root) || !(isObject(root.properties) || root[KEEPS_UNKNOWN] === true || '$ref' in root))
    throw new JsonSchemaError('not the JSON Schema of a kind');
  // A CRD may not spell out its metadata. A schema that does was made from Go types, and says what no server enforces.
  const isFromGo = valueAt(root, 'properties', 'metadata', 'properties', 'managedFields') !== undefined;
  const source = isFromGo ? 'aggregated' : 'crd';
  const schema = compactSchema(restoreField(root, false, 0), { source });
  return {
    group,
    kind,
    source,
    plural: '',
    namespaced: undefined,
    isCatalogued: true,
    // Catalogues do not tell of subresources. With this one, nothing under `status` is an error.
    versions: [{ name: version, served: true, hasStatus: true, schema: { ...schema, resource: true } }],
  };
}

function restoreField(raw: Json, isOptional: boolean, depth: number): JsonObject {
  if (!isObject(raw)) return { [KEEPS_UNKNOWN]: true };
  const field = restoreKeywords(raw, restoreField, depth);
  const options = arrayAt(raw, 'oneOf').map((option) => valueAt(option, 'type'));
  const listed = [raw.type ?? options].flat(2).filter((type) => typeof type === 'string');
  const types = listed.filter((type) => type !== 'null').sort();
  // Converters let every optional field be null, since the server takes that for absent.
  if (types.length < listed.length && !isOptional) field.nullable = true;
  field.type = types.length === 1 ? types[0] : undefined;
  if (types.join() === 'integer,string') field[INT_OR_STRING] = true;
  // Only a legacy CRD leaves a type open, and the server prunes nothing by one of those.
  else if (field.type === undefined && field[INT_OR_STRING] !== true) field[KEEPS_UNKNOWN] = true;
  return field;
}

/** For a schema under `allOf`, `anyOf`, `oneOf` or `not`. */
function restoreBranch(raw: Json, _isOptional: boolean, depth: number): Json {
  return isObject(raw) ? restoreKeywords(raw, restoreBranch, depth) : raw;
}

function restoreKeywords(raw: JsonObject, restoreChild: typeof restoreBranch, depth: number): JsonObject {
  if (depth > MAX_DEPTH) throw tooDeep();
  const foreign = FOREIGN_KEYWORDS.find((keyword) => keyword in raw);
  if (foreign !== undefined) throw new JsonSchemaError(`it has "${foreign}", which no CRD can have`);
  const { additionalProperties: values, ...schema } = raw;
  // Converters close every object, even one that keeps unknown fields.
  if (values)
    schema.additionalProperties = isObject(values) ? restoreChild(values, false, depth + 1) : values;
  if (isObject(raw.properties)) {
    const required = new Set(stringsAt(raw, 'required'));
    // One converter also closes the list of fields, if a field is named `properties`.
    const fields = entriesAt(raw, 'properties').filter(([, child]) => child !== false);
    schema.properties = Object.fromEntries(
      fields.map(([name, child]) => [name, restoreChild(child ?? null, !required.has(name), depth + 1)]),
    );
  }
  if (raw.items !== undefined) schema.items = restoreChild(raw.items, false, depth + 1);
  for (const keyword of ['allOf', 'anyOf', 'oneOf']) {
    const branches = raw[keyword];
    if (Array.isArray(branches))
      schema[keyword] = branches.map((one) => restoreBranch(one, false, depth + 1));
  }
  if (raw.not !== undefined) schema.not = restoreBranch(raw.not, false, depth + 1);
  if (raw.const !== undefined) schema.enum = [raw.const];
  if (typeof raw.exclusiveMinimum === 'number')
    Object.assign(schema, { minimum: raw.exclusiveMinimum, exclusiveMinimum: true });
  if (typeof raw.exclusiveMaximum === 'number')
    Object.assign(schema, { maximum: raw.exclusiveMaximum, exclusiveMaximum: true });
  return schema;
}
