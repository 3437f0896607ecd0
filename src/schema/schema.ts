import type { Json, JsonObject } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { CompactSchema, Components } from './compact.js';
import type { Constraints } from './constraints.js';
import { TYPES } from './types.js';

export const OBJECT_META = 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta';

export const ANY_TYPE = Object.values(TYPES).reduce<number>((all, type) => all | type, 0);

type Properties = ReadonlyMap<string, Schema>;

/** A compact schema with its references resolved. Every node has the same shape, which keeps the walk fast. */
export class Schema {
  /** The component's name, for built-in types. */
  readonly name: string | undefined;
  readonly types: number;
  readonly keepsUnknown: boolean;
  readonly nullable: boolean;
  readonly default: Json | undefined;
  readonly required: readonly string[] | undefined;
  readonly listKeys: readonly string[] | undefined;
  readonly isAtomic: boolean;
  readonly constraints: Constraints | undefined;
  /** Has `apiVersion`, `kind` and `metadata`. */
  readonly isResource: boolean;
  /** What a CRD says of a resource's metadata, which is an ObjectMeta all the same. */
  ownMetadata: Schema | undefined;
  /** At the root: where validation keeps the patterns and rules that it has compiled. */
  compiled: unknown;
  values: Schema | undefined;
  items: Schema | undefined;
  #fields: Properties | (() => Properties) | undefined;

  constructor(compact: CompactSchema, name?: string, linkFields?: () => Properties) {
    this.name = name;
    this.types = compact.types ?? ANY_TYPE;
    this.keepsUnknown = compact.keepsUnknown === true;
    this.nullable = compact.nullable === true;
    this.default = compact.default;
    this.required = compact.required;
    this.listKeys = compact.listKeys;
    this.isAtomic = compact.atomic === true;
    this.constraints = compact.constraints;
    this.isResource = compact.resource === true;
    this.#fields = linkFields;
  }

  /** Linked on first use: a manifest enters a small part of its schema. */
  get properties(): Properties | undefined {
    return typeof this.#fields === 'function' ? (this.#fields = this.#fields()) : this.#fields;
  }
}

export function linkSchema(root: CompactSchema, components: Components): Schema {
  const linked = new Map<string, Schema>();
  const fieldless = new Schema({ nullable: true });
  fieldless.items = fieldless;

  const link = (compact: CompactSchema): Schema => {
    const { ref } = compact;
    if (ref === undefined) return build(compact);
    return linked.get(ref) ?? build(components[ref] ?? { keepsUnknown: true }, ref);
  };

  const build = (compact: CompactSchema, name?: string): Schema => {
    const { properties, resource, values, items } = compact;
    const schema = new Schema(compact, name, properties || resource ? () => linkFields(compact) : undefined);
    if (name !== undefined) linked.set(name, schema);
    if (values !== undefined) schema.values = values === true ? fieldless : link(values);
    if (items !== undefined) schema.items = link(items);
    // Below a list that declares nothing, maps are emptied at any depth.
    else if (schema.types === ANY_TYPE && !schema.keepsUnknown) schema.items = fieldless;
    const metadata = resource ? properties?.find(([field]) => field === 'metadata')?.[1] : undefined;
    if (metadata?.properties ?? metadata?.required ?? metadata?.constraints)
      schema.ownMetadata = link({ ...metadata, keepsUnknown: true });
    return schema;
  };

  const linkFields = ({ properties, resource }: CompactSchema): Properties => {
    const fields = new Map(properties?.map(([name, child]) => [name, link(child)]));
    if (resource) {
      for (const name of ['apiVersion', 'kind'])
        if (!fields.has(name)) fields.set(name, link({ types: TYPES.string }));
      fields.set('metadata', link({ ref: OBJECT_META }));
    }
    return fields;
  };
  return link(root);
}

/** `PodSpec`, for a built-in type. */
export function shortName({ name }: Schema): string | undefined {
  return name?.slice(name.lastIndexOf('.') + 1);
}

export function childSchema(schema: Schema, step: string | number): Schema | undefined {
  return typeof step === 'number' ? schema.items : (schema.properties?.get(step) ?? schema.values);
}

/** What a schema does with a path: declares it, keeps it among unknown fields, or drops it. */
export function schemaAt(root: Schema, path: Path): Schema | 'kept' | 'dropped' {
  let schema = root;
  for (const step of path) {
    const child = childSchema(schema, step);
    if (child === undefined) return schema.keepsUnknown ? 'kept' : 'dropped';
    schema = child;
  }
  return schema;
}

/** The schemas from the root to a path, both included, as far as it is declared. */
export function schemasAlong(root: Schema, path: Path): Schema[] {
  const schemas = [root];
  let schema: Schema | undefined = root;
  for (const step of path) {
    schema = childSchema(schema, step);
    if (schema === undefined) break;
    schemas.push(schema);
  }
  return schemas;
}

/** Whether a path lies in the metadata of a resource, which Go decodes even in a custom one. */
export function isInMetadata(root: Schema, path: Path): boolean {
  return schemasAlong(root, path).some(({ name }) => name === OBJECT_META);
}

/** Metadata as Go writes it back. */
export function withoutEmpty(metadata: JsonObject): JsonObject {
  const isEmpty = (value: Json | undefined): boolean =>
    !value || (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(metadata).filter(([, value]) => !isEmpty(value)));
}
