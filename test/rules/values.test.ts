// The rules about a field's value: wrong-type, invalid-value, duplicate-entry, missing-required, duplicate-key.
import t from 'tap';
import { check } from '../support/check.js';
import { crd, deployment, objectOf, service, text, widget, withMetadata } from '../support/samples.js';

const checkSpec = (schema, spec, options?) => check([crd({ v1: schema }), widget(spec)], options);

t.test('wrong-type says what was expected, and how to mend it', async (t) => {
  const container = 'error spec.template.spec.containers[0]';
  t.strictSame(
    await check([
      deployment({
        env: [{ name: 'A', value: 8080 }, null],
        args: 'run',
        tty: 'true',
        ports: [{ containerPort: 0.5 }],
      }),
    ]),
    [
      `${container}.env[1].name: required field is missing`,
      `${container}.env[0].value: expected a string, found an integer; put it in quotes`,
      `${container}.args: expected a list, found a string; start each item with "- "`,
      `${container}.tty: expected a boolean, found a string; remove the quotes`,
      `${container}.ports[0].containerPort: expected an integer, found a number`,
    ],
  );
  t.strictSame(await check(['apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {enabled: yes}']), [
    'error data.enabled: expected a string, found a boolean; put it in quotes',
  ]);
  t.strictSame(await checkSpec({ type: 'array', items: text }, [null]), [
    'error spec[0]: expected a string, found null; remove the empty item',
  ]);
  t.strictSame(await checkSpec({ ...text, format: 'date-time' }, ['a']), [], 'the server accepts this');
});

t.test("a Service's selector is not a workload's", async (t) => {
  t.strictSame(await check([service({ selector: { matchLabels: { app: 'a' } } })]), [
    'error spec.selector.matchLabels: expected a string, found a map; its keys belong one level up',
  ]);
});

t.test('invalid-value names the demand', async (t) => {
  const pair = objectOf({ a: text, b: text });
  const eitherField = [{ required: ['a'] }, { required: ['b'] }];
  const cases = [
    [{ ...text, enum: ['RSA', 'ECDSA'] }, 'RSA', 'rsa', 'be one of "RSA", "ECDSA"; did you mean "RSA"?'],
    [{ ...text, enum: ['RSA', 'ECDSA'] }, 'RSA', 'other', 'be one of "RSA", "ECDSA"'],
    [
      { ...text, format: 'date-time' },
      '2027-01-02T03:04:05Z',
      '2027-01-02',
      'be a time such as 2006-01-02T15:04:05Z',
    ],
    [
      { ...text, anyOf: [{ format: 'ipv4' }, { format: 'ipv6' }] },
      '::1',
      'a',
      'be an IPv4 address, or be an IPv6 address',
    ],
    [{ ...text, allOf: [{ minLength: 1 }, { pattern: '^a' }] }, 'a', 'b', 'match ^a'],
    [{ ...text, not: { enum: ['secret'] } }, 'a', 'secret', 'be none of the values that the CRD rules out'],
    [{ ...pair, oneOf: eitherField }, { a: 'a' }, {}, 'have exactly one of "a", "b"'],
    [{ ...pair, oneOf: eitherField }, { a: 'a', b: null }, { a: 'a', b: 'b' }, 'have only one of "a", "b"'],
    [{ ...pair, anyOf: eitherField }, { b: 'b' }, {}, 'have at least one of "a", "b"'],
    [{ ...pair, not: { required: ['a', 'b'] } }, {}, { a: 'a', b: 'b' }, 'not have all of "a", "b"'],
    [{ type: 'number', minimum: 0.5 }, 0, 0.25, 'be at least 0.5'],
    [{ ...text, pattern: '(?i)^\\pL[[:digit:]]\\z' }, 'É1', 'É1x', 'match (?i)^\\pL[[:digit:]]\\z'],
    [{ ...text, pattern: '(a+)+$' }, 'xa', `${'a'.repeat(5000)}x`, 'match (a+)+$'],
    [{ ...text, maxLength: 1 }, '𝒜', 'ab', 'have at most 1 character'],
    [{ type: 'integer', minimum: 1 }, 1, 0, 'be at least 1'],
    [{ type: 'number', maximum: 1, exclusiveMaximum: true }, 0.5, 1, 'be less than 1'],
    [{ type: 'integer', multipleOf: 2 }, 4, 3, 'be a multiple of 2'],
    [{ type: 'array', items: text, minItems: 2 }, ['a', 'b'], ['a'], 'have at least 2 items'],
    [
      objectOf({ a: text, b: text }, { maxProperties: 1 }),
      { a: 'a', b: null },
      { a: 'a', b: 'b' },
      'have at most 1 field',
    ],
    [
      objectOf({ a: text, b: { ...text, default: 'b' } }, { minProperties: 2 }),
      { a: 'a' },
      {},
      'have at least 2 fields',
    ],
  ];
  for (const [schema, valid, invalid, demand] of cases) {
    t.strictSame(await checkSpec(schema, valid), []);
    t.strictSame(await checkSpec(schema, invalid), [`error spec: invalid value; it must ${demand}`]);
  }
});

t.test('duplicate-entry is an error only where the server refuses it', async (t) => {
  t.strictSame(
    await check([
      service({
        ports: [
          { name: 'a', port: 1 },
          { name: 'a', port: 2 },
          { name: 'b', port: 1, protocol: 'TCP' },
          { name: 'c', port: 1, protocol: 'UDP' },
        ],
      }),
    ]),
    [
      'error spec.ports[1].name: duplicate entry; item [0] has the same name',
      'error spec.ports[2]: duplicate entry; item [0] has the same port and protocol',
    ],
  );
  const env = deployment({ env: [{ name: 'A' }, { name: 'A' }] });
  const repeated =
    'spec.template.spec.containers[0].env[1].name: duplicate entry; item [0] has the same name';
  t.strictSame(await check([env]), [`warning ${repeated} (only a warning, since the server may accept it)`]);
  t.strictSame(await check([env], { serverSideApply: true }), [`error ${repeated}`]);
  t.strictSame(await checkSpec({ type: 'array', items: text, 'x-kubernetes-list-type': 'set' }, ['a', 'a']), [
    'error spec[1]: duplicate entry; item [0] has the same value',
  ]);
});

t.test('missing-required is an error, unless a default fills the field', async (t) => {
  const schema = objectOf({ a: text, b: text, c: { ...text, default: 'c' } }, { required: ['a', 'b', 'c'] });
  t.strictSame(await checkSpec(schema, { b: null }), [
    'error spec.a: required field is missing',
    'error spec.b: required field is missing',
  ]);
});

t.test('server-side apply refuses an empty key that a create drops', async (t) => {
  const schema = objectOf({ a: text, b: { ...text, nullable: true }, c: { ...text, default: 'c' } });
  const object = withMetadata(widget({ a: null, b: null, c: null }), {
    labels: { a: null },
    annotations: null,
  });
  t.strictSame(await check([crd({ v1: schema }), object]), []);
  t.strictSame(await check([crd({ v1: schema }), object], { serverSideApply: true }), [
    'error spec.a: expected a string, found null; server-side apply takes no empty key here, so remove it',
  ]);
});

t.test(
  'under server-side apply no stored object excuses a wrong type, but in an int-or-string or a format',
  async (t) => {
    const schema = objectOf({
      a: text,
      b: { 'x-kubernetes-int-or-string': true },
      c: { ...text, format: 'unheard' },
    });
    const lines = await checkSpec(
      schema,
      { a: 1, b: [], c: 1 },
      { operation: 'upgrade', serverSideApply: true },
    );
    t.strictSame(
      lines.map((line) => line.split(':')[0]),
      ['error spec.a', 'warning spec.b', 'warning spec.c'],
    );
  },
);

t.test('server-side apply counts a field that it drops later', async (t) => {
  const schema = objectOf(
    { tls: objectOf({ a: text }, { minProperties: 1 }) },
    { 'x-kubernetes-preserve-unknown-fields': true },
  );
  const undeclared = 'error spec.tls.other: undeclared field';
  t.strictSame(await checkSpec(schema, { tls: { other: 1 } }), [
    'error spec.tls: invalid value; it must have at least 1 field',
    undeclared,
  ]);
  t.strictSame(await checkSpec(schema, { tls: { other: 1 } }, { serverSideApply: true }), [undeclared]);
});

t.test('an embedded resource needs its type', async (t) => {
  const embedded = {
    type: 'object',
    'x-kubernetes-embedded-resource': true,
    'x-kubernetes-preserve-unknown-fields': true,
  };
  t.strictSame(await checkSpec(embedded, { apiVersion: 'v1', kind: 'Pod' }), []);
  t.strictSame(await checkSpec(embedded, { apiVersion: 'a/b/c' }), [
    'error spec.apiVersion: invalid value; it must be a version, or a group and a version such as apps/v1',
    'error spec.kind: required field is missing',
  ]);
});

t.test(
  "a custom resource's metadata is decoded as any other kind's, so no stored object excuses it",
  async (t) => {
    const documents = [crd({ v1: text }), withMetadata(widget('a'), { labels: { version: 1 } })];
    t.strictSame(await check(documents, { operation: 'upgrade' }), [
      'error metadata.labels.version: expected a string, found an integer; put it in quotes',
    ]);
  },
);

t.test('a CRD may restrict the name', async (t) => {
  const definition = crd({ v1: text });
  definition.spec.versions[0].schema.openAPIV3Schema.properties.metadata = objectOf({
    name: { ...text, maxLength: 3 },
  });
  t.strictSame(await check([definition, widget('a'), widget('a', 'v1', 'Widget', 'four')]), [
    'error metadata.name: invalid value; it must have at most 3 characters',
  ]);
});

t.test('duplicate-key warns, and the last key is the one checked', async (t) => {
  t.strictSame(
    await check([
      'apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {first: 1}\nspec: {last: 1, clusterIP: None}',
    ]),
    ['error spec.last: undeclared field', 'warning spec: key is given twice; only the last counts'],
  );
});
