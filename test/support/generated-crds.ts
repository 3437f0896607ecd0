import { CONSTRAINED } from './crd-samples.js';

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

const short = { type: 'string', maxLength: 20 };
const withRule = (schema, rule) => ({ ...schema, 'x-kubernetes-validations': [{ rule }] });
const range = {
  type: 'object',
  properties: { low: { type: 'integer' }, high: { type: 'integer' }, unit: short },
};

const RULED = [
  [withRule(short, 'self.matches("^[a-z]+$") && self != "text"'), 'word'],
  [withRule({ type: 'integer' }, 'self % 2 == 0'), 4],
  [withRule({ type: 'number' }, 'self * 2.0 < 10.0'), 3],
  [withRule({ 'x-kubernetes-int-or-string': true }, 'self != 0 && self != "0%"'), 3],
  [withRule({ type: 'string', format: 'duration' }, 'self >= duration("1m")'), '1h'],
  [withRule(range, 'self.low <= self.high'), { low: 1, high: 5 }],
  [withRule(range, 'has(self.low) == has(self.unit)'), { low: 1, high: 5, unit: 'cm' }],
  [
    withRule({ type: 'array', items: short, maxItems: 4 }, 'self.all(x, self.exists_one(y, x == y))'),
    ['one', 'two'],
  ],
  [
    withRule({ type: 'object', additionalProperties: short, maxProperties: 4 }, '"key" in self'),
    { key: 'value' },
  ],
];

/** A structural schema, and a value that it accepts. */
export function generate(random, depth = 0, takesRules = true) {
  const child = () => generate(random, depth + 1, takesRules);
  const keeps = () => (random.chance(25) ? { [KEEP]: true } : {});
  const fields = (names) => {
    const chosen = [...new Set([0, 1, 2].map(() => random.pick(names)))].map((name) => [name, child()]);
    return [0, 1].map((part) => Object.fromEntries(chosen.map(([name, pair]) => [name, pair[part]])));
  };
  const object = () => {
    const more = random.pick([
      {},
      {},
      {},
      { minProperties: 1 },
      { maxProperties: 3 },
      { additionalProperties: true },
    ]);
    // The server finds any rule too costly below a map of no stated size.
    takesRules &&= !('additionalProperties' in more);
    const [properties, value] = fields(NAMES);
    return [{ type: 'object', properties, ...keeps(), ...more }, value];
  };
  const typeless = () => {
    const [properties, value] = fields(NAMES);
    return [{ [KEEP]: true, properties }, value];
  };
  const list = () => {
    const [items, value] = child();
    return [{ type: 'array', items, maxItems: 4, ...keeps() }, [value]];
  };
  const listMap = () => {
    const [properties, value] = fields(NAMES);
    const items = { type: 'object', required: ['id'], properties: { ...properties, id: { type: 'string' } } };
    const schema = {
      type: 'array',
      items,
      maxItems: 4,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['id'],
    };
    return [schema, ['a', 'b'].map((id) => ({ ...value, id }))];
  };
  const map = () => {
    const [additionalProperties, value] = child();
    return [{ type: 'object', additionalProperties, maxProperties: 4, ...keeps() }, { key: value }];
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
  const constrained = () => {
    const [schema, [value]] = random.pick(CONSTRAINED);
    return [schema, value];
  };
  if (depth > 3 || random.chance(35))
    return structuredClone(
      random.chance(25) ? constrained() : random.pick(takesRules && random.chance(30) ? RULED : LEAVES),
    );
  return random.pick([object, object, typeless, list, list, listMap, map, embedded])();
}

/** A later version of a schema, with some fields gone. */
export function withFewerFields(schema, random) {
  // A rule or a choice may name any of its fields.
  if (['x-kubernetes-validations', 'oneOf', 'anyOf', 'allOf', 'not', 'enum'].some((key) => key in schema))
    return schema;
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
