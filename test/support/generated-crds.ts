const NAMES = ['alpha', 'beta', 'gamma', 'metadata', 'kind', 'apiVersion', 'items', 'constructor', 'status'];
const KEEP = 'x-kubernetes-preserve-unknown-fields';
const EMBEDDED = 'x-kubernetes-embedded-resource';

const LEAVES = [
  [{ type: 'string' }, 'text'],
  [{ type: 'string', enum: ['a', 'b'], default: 'a' }, 'b'],
  [{ type: 'string', pattern: '^\\pL+$', minLength: 2, maxLength: 3 }, 'é𝒜x'],
  [{ type: 'string', format: 'date-time' }, '2027-01-01T00:00:00Z'],
  [{ type: 'string', format: 'byte' }, 'dGV4dA=='],
  [{ type: 'string', nullable: true }, null],
  [{ type: 'integer', minimum: 0, exclusiveMinimum: true, maximum: 6, multipleOf: 2 }, 4],
  [{ type: 'integer', format: 'int32' }, 3],
  [{ type: 'number' }, 1.5],
  [{ type: 'boolean' }, true],
  [{ 'x-kubernetes-int-or-string': true }, '25%'],
  [{ 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { type: 'string' }] }, 3],
  [{ [KEEP]: true }, { any: [{ thing: 1 }] }],
  [{ type: 'object', [KEEP]: true }, { any: { thing: 1 } }],
  [{ type: 'object' }, {}],
  [
    { type: 'object', additionalProperties: true },
    { any: 'thing', other: [{}] },
  ],
  [{ type: 'object', additionalProperties: false }, {}],
  [{ type: 'array', items: { type: 'string' }, 'x-kubernetes-list-type': 'set', maxItems: 3 }, ['a', 'b']],
];

/** A structural schema, and a value that it accepts. */
export function generate(random, depth = 0) {
  const child = () => generate(random, depth + 1);
  const keeps = () => (random.chance(25) ? { [KEEP]: true } : {});
  const fields = (names) => {
    const chosen = [...new Set([0, 1, 2].map(() => random.pick(names)))].map((name) => [name, child()]);
    return [0, 1].map((part) => Object.fromEntries(chosen.map(([name, pair]) => [name, pair[part]])));
  };
  const object = () => {
    const [properties, value] = fields(NAMES);
    const more = random.pick([
      {},
      {},
      {},
      { minProperties: 1 },
      { maxProperties: 3 },
      { additionalProperties: true },
    ]);
    return [{ type: 'object', properties, ...keeps(), ...more }, value];
  };
  const typeless = () => {
    const [properties, value] = fields(NAMES);
    return [{ [KEEP]: true, properties }, value];
  };
  const list = () => {
    const [items, value] = child();
    return [{ type: 'array', items, ...keeps() }, [value]];
  };
  const listMap = () => {
    const [properties, value] = fields(NAMES);
    const items = { type: 'object', required: ['id'], properties: { ...properties, id: { type: 'string' } } };
    const schema = {
      type: 'array',
      items,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['id'],
    };
    return [schema, ['a', 'b'].map((id) => ({ ...value, id }))];
  };
  const map = () => {
    const [additionalProperties, value] = child();
    return [{ type: 'object', additionalProperties, ...keeps() }, { key: value }];
  };
  const embedded = () => {
    const [properties, value] = fields(NAMES.slice(0, 3));
    const resource = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'inner', labels: { a: 'b' } },
      ...value,
    };
    return [{ type: 'object', [EMBEDDED]: true, properties, ...keeps() }, resource];
  };
  if (depth === 0) return object();
  if (depth > 3 || random.chance(35)) return structuredClone(random.pick(LEAVES));
  return random.pick([object, object, typeless, list, list, listMap, map, embedded])();
}

/** A later version of a schema, with some fields gone. */
export function withFewerFields(schema, random) {
  const copy = { ...schema };
  if (schema.properties) {
    const kept = Object.entries(schema.properties).filter(
      ([name], index) => index === 0 || name === 'id' || random.chance(75),
    );
    copy.properties = Object.fromEntries(kept.map(([name, child]) => [name, withFewerFields(child, random)]));
  }
  if (schema.items) copy.items = withFewerFields(schema.items, random);
  return copy;
}
