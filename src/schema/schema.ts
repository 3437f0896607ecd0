import type { Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { TYPES, type CompactSchema, type Components, type Constraints } from './compact.js';

export const OBJECT_META = 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta';

const ANY_TYPE = Object.values(TYPES).reduce<number>((all, type) => all | type, 0);

/** A compact schema with its references resolved. Every node has the same shape, which keeps the walk fast. */
export interface Schema {
  /** The component's name, for built-in types. */
  name: string | undefined;
  types: number;
  properties: ReadonlyMap<string, Schema> | undefined;
  values: Schema | undefined;
  items: Schema | undefined;
  keepsUnknown: boolean;
  nullable: boolean;
  default: Json | undefined;
  required: readonly string[] | undefined;
  listKeys: readonly string[] | undefined;
  constraints: Constraints | undefined;
  /** `constraints.pattern`, compiled on first use. */
  matches: ((text: string) => boolean) | undefined;
}

function bareSchema(compact: CompactSchema, name?: string): Schema {
  return {
    name,
    types: compact.types ?? ANY_TYPE,
    properties: undefined,
    values: undefined,
    items: undefined,
    keepsUnknown: compact.keepsUnknown === true,
    nullable: compact.nullable === true || compact.types === undefined,
    default: compact.default,
    required: compact.required,
    listKeys: compact.listKeys,
    constraints: compact.constraints,
    matches: undefined,
  };
}

export function linkSchema(root: CompactSchema, components: Components): Schema {
  const linked = new Map<string, Schema>();
  const fieldless = bareSchema({});
  fieldless.items = fieldless;

  const link = (compact: CompactSchema): Schema => {
    const { ref } = compact;
    if (ref === undefined) return fill(bareSchema(compact), compact);
    const known = linked.get(ref);
    if (known !== undefined) return known;
    const component = components[ref] ?? { keepsUnknown: true };
    const schema = bareSchema(component, ref);
    linked.set(ref, schema);
    return fill(schema, component);
  };

  const fill = (schema: Schema, { properties, resource, values, items }: CompactSchema): Schema => {
    if (properties !== undefined || resource) {
      const fields = new Map(properties?.map(([name, child]) => [name, link(child)]));
      if (resource) {
        fields.set('apiVersion', link({ types: TYPES.string }));
        fields.set('kind', link({ types: TYPES.string }));
        fields.set('metadata', link({ ref: OBJECT_META }));
      }
      schema.properties = fields;
    }
    if (values !== undefined) schema.values = values === true ? fieldless : link(values);
    if (items !== undefined) schema.items = link(items);
    return schema;
  };
  return link(root);
}

export function typeOf(value: NonNullable<Json>): number {
  if (typeof value === 'string') return TYPES.string;
  if (typeof value === 'object') return Array.isArray(value) ? TYPES.array : TYPES.object;
  if (typeof value === 'boolean') return TYPES.boolean;
  return Number.isInteger(value) ? TYPES.integer : TYPES.number;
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
