// The rules about a field's value: wrong-type, invalid-value, duplicate-entry, missing-required, duplicate-key.
import t from 'tap';
import { check } from '../support/check.js';
import { crd, deployment, objectOf, service, text, widget } from '../support/samples.js';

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

t.test('invalid-value names the demand', async (t) => {
  const cases = [
    [{ ...text, enum: ['RSA', 'ECDSA'] }, 'RSA', 'rsa', 'be one of "RSA", "ECDSA"'],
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

t.test('missing-required warns, unless a default fills the field', async (t) => {
  const schema = objectOf({ a: text, b: text, c: { ...text, default: 'c' } }, { required: ['a', 'b', 'c'] });
  t.strictSame(await checkSpec(schema, { b: null }), [
    'warning spec.a: required field is missing',
    'warning spec.b: required field is missing',
  ]);
  t.strictSame(await check([service({ ports: [{}] })]), [
    'warning spec.ports[0].port: required field is missing',
  ]);
});

t.test('duplicate-key warns, and the last key is the one checked', async (t) => {
  t.strictSame(
    await check(['apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {first: 1}\nspec: {last: 1}']),
    ['error spec.last: undeclared field', 'warning spec: key is given twice; only the last counts'],
  );
});
