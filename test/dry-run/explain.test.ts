import * as fc from 'fast-check';
import t from 'tap';
import { explain } from '../../src/dry-run/explain.js';
import { fieldPath } from '../../src/dry-run/field-path.js';
import { hideValues } from '../../src/dry-run/hide-values.js';
import { formatPath } from '../../src/manifest/path.js';
import { configMap, deployment, withMetadata } from '../support/samples.js';

const web = withMetadata(
  deployment({
    env: [{ name: 'URL', value: 'postgres://shop:hunter2@db.example.com' }],
    ports: [{ containerPort: 80 }, { containerPort: 8080 }],
  }),
  { annotations: { 'example.com/a': 'b' } },
);
const said = (refused, object = web) =>
  explain({ code: 422, reason: 'Invalid', message: '', ...refused }, object).map(
    ({ path, words }) => `${formatPath(path)}: ${words}`,
  );
const causing = (reason, message) => ({ details: { causes: [{ field: 'spec.template', reason, message }] } });

t.test("the server's name for a field becomes a path, and ends before a value", async (t) => {
  const container = ['spec', 'template', 'spec', 'containers', 0];
  for (const [field, path] of [
    ['spec.template.spec.containers[0].resources.limits', [...container, 'resources', 'limits']],
    ['.spec.template.spec.containers[name="web"].image', [...container, 'image']],
    [
      '.spec.template.spec.containers[name="web"].ports[containerPort=8080,protocol="TCP"]',
      [...container, 'ports', 1],
    ],
    ['.spec.template.spec.containers[name="other"].image', container.slice(0, -1)],
    ['metadata.annotations[example.com/a]', ['metadata', 'annotations', 'example.com/a']],
    ['.metadata.annotations.example.com/a', ['metadata', 'annotations', 'example.com/a']],
    ['.metadata.finalizers[="hunter2"]', ['metadata', 'finalizers']],
    ['<nil>', []],
  ])
    t.strictSame(fieldPath(field, web), path, field);
});

t.test('a cause keeps its kind and its detail, and loses its value', async (t) => {
  for (const [message, words] of [
    ['Invalid value: "a: \\"b\\": hunter3": field is immutable', 'invalid value; field is immutable'],
    ['Invalid value: core.Pod{Env:"x}: hunter3"}: field is immutable', 'invalid value; field is immutable'],
    ['Invalid value: {"env":["]: hunter3"]}', 'invalid value'],
    ['Invalid value: 8080: 8080 is taken', 'invalid value; (hidden) is taken'],
    ['Forbidden: may not change\n- "hunter3"\n+ "hunter4"', 'invalid value; may not change'],
  ])
    t.strictSame(said(causing('FieldValueInvalid', message)), [`spec.template: ${words}`]);
});

t.test("a webhook's words are given without the values and their pieces", async (t) => {
  const message =
    'admission webhook "guard.example.org" denied the request: web has hunter2\n  in "URL", on db.example.com:8080';
  t.strictSame(said({ code: 400, message }), [
    ': the webhook guard.example.org says: web has (hidden) in "(hidden)", on (hidden):(hidden)',
  ]);
});

t.test('an unknown message of the server is not repeated', async (t) => {
  t.strictSame(said({ code: 500, reason: 'InternalError', message: 'cannot store {hunter3}' }), [
    ': status 500 InternalError',
  ]);
});

t.test("a Secret's data is hidden in either encoding, down to its plain words", async (t) => {
  const secret = { kind: 'Secret', data: { a: btoa('open sesame') }, stringData: { b: 'swordfish' } };
  t.equal(hideValues(`not sesame or ${btoa('swordfish')}`, [secret]), 'not (hidden) or (hidden)');
});

t.test('no value survives, wherever it stands', async () => {
  const value = fc.string({ minLength: 1 }).map((text) => `Z9${text}Z9Z9`);
  await fc.assert(
    fc.property(value, fc.string(), fc.boolean(), (secret, around, isQuoted) => {
      const text = around + (isQuoted ? JSON.stringify(secret) : secret) + around;
      return !hideValues(text, [configMap('settings', { secret })]).includes('Z9');
    }),
    { seed: Number(process.env.FIELDGATE_SEED ?? 1) },
  );
});
