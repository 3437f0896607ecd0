import type { Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import type { CompactSchema, Components } from './compact.js';
import type { Constraints } from './constraints.js';
import { TYPES } from './types.js';

export const OBJECT_META = 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta';

const ANY_TYPE = Object.values(TYPES).reduce<number>((all, type) => all | type, 0);

type Fields = ReadonlyMap<string, Schema>;

/** One for each distinct pattern of a kind, since a CRD repeats a few many times. */
export interface Pattern {
  source: string;
  /** Compiled on first use. */
  matches?: (text: string) => boolean;
}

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
  readonly constraints: Constraints | undefined;
  pattern: Pattern | undefined;
  values: Schema | undefined;
  items: Schema | undefined;
  #fields: Fields | (() => Fields) | undefined;

  constructor(compact: CompactSchema, name?: string, linkFields?: () => Fields) {
    this.name = name;
    this.types = compact.types ?? ANY_TYPE;
    this.keepsUnknown = compact.keepsUnknown === true;
    this.nullable = compact.nullable === true || compact.types === undefined;
    this.default = compact.default;
    this.required = compact.required;
    this.listKeys = compact.listKeys;
    this.constraints = compact.constraints;
    this.#fields = linkFields;
  }

  /** Linked on first use: a manifest enters a small part of its schema. */
  get properties(): Fields | undefined {
    return typeof this.#fields === 'function' ? (this.#fields = this.#fields()) : this.#fields;
  }
}

export function linkSchema(root: CompactSchema, components: Components): Schema {
  const linked = new Map<string, Schema>();
  const patterns = new Map<string, Pattern>();
  const fieldless = new Schema({});
  fieldless.items = fieldless;

  const link = (compact: CompactSchema): Schema => {
    const { ref } = compact;
    if (ref === undefined) return build(compact);
    return linked.get(ref) ?? build(components[ref] ?? { keepsUnknown: true }, ref);
  };

  const build = (compact: CompactSchema, name?: string): Schema => {
    const { properties, resource, values, items, constraints } = compact;
    const schema = new Schema(compact, name, properties || resource ? () => linkFields(compact) : undefined);
    if (name !== undefined) linked.set(name, schema);
    if (values !== undefined) schema.values = values === true ? fieldless : link(values);
    if (items !== undefined) schema.items = link(items);
    const source = constraints?.pattern;
    if (source !== undefined) patterns.set(source, (schema.pattern = patterns.get(source) ?? { source }));
    return schema;
  };

  const linkFields = ({ properties, resource }: CompactSchema): Fields => {
    const fields = new Map(properties?.map(([name, child]) => [name, link(child)]));
    if (resource) {
      fields.set('apiVersion', link({ types: TYPES.string }));
      fields.set('kind', link({ types: TYPES.string }));
      fields.set('metadata', link({ ref: OBJECT_META }));
    }
    return fields;
  };
  return link(root);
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
