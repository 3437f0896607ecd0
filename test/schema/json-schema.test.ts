import t from 'tap';
import { toPolicy } from '../../src/configuration/policy.js';
import { readDocuments } from '../../src/manifest/documents.js';
import { checkSet } from '../../src/pipeline/pipeline.js';
import { readFiles } from '../../src/pipeline/read.js';
import { defineFromJsonSchema } from '../../src/schema/json-schema.js';
import { builtins, linesOf } from '../support/check.js';
import { objectOf, stream, text, widget, withMetadata } from '../support/samples.js';

const WIDGET = { group: 'example.com', version: 'v1', kind: 'Widget' };
const MAY_BE_NEWER =
  '(only a warning, since your CRD may be newer than the catalogue; --crds or --cluster tells)';

const closed = (properties, more = {}) => objectOf(properties, { additionalProperties: false, ...more });

async function checkBy(root, ...objects) {
  const catalogued = async (type) => defineFromJsonSchema(type, root);
  const set = readFiles(readDocuments(stream(...objects), { file: 'in.yaml' }));
  return linesOf(await checkSet(set, { policy: toPolicy({}), schemas: builtins, catalogued }));
}

const checkSpec = (schema, spec) => checkBy(objectOf({ spec: schema }), widget(spec));

t.test('what a converter adds to a CRD refuses nothing', async (t) => {
  const spec = closed(
    {
      values: closed({ known: text }, { 'x-kubernetes-preserve-unknown-fields': true }),
      port: { oneOf: [text, { type: 'integer' }] },
      other: { oneOf: [text, { type: 'integer' }, { type: 'null' }] },
      mode: { type: ['string', 'null'], enum: ['fast'] },
      cleared: { type: ['string', 'null'] },
      gaps: { type: 'array', items: { type: ['string', 'null'] } },
      legacy: { properties: { known: text }, additionalProperties: false },
    },
    { required: ['cleared'] },
  );
  const sound = { values: { any: 1 }, port: 80, other: 'http', mode: null, cleared: null, gaps: [null] };
  t.strictSame(await checkSpec(spec, { ...sound, legacy: { any: 1 } }), []);
  t.strictSame(await checkSpec(spec, { ...sound, port: true, mode: 1, gap: [] }), [
    'error spec.port: expected a string or an integer, found a boolean; put it in quotes',
    'error spec.mode: expected a string, found an integer; put it in quotes',
    'error spec.gap: undeclared field; did you mean "gaps"?',
  ]);
});

t.test('a converter that closes the wrong map adds no field, and takes away no rule', async (t) => {
  const not = { properties: { name: { enum: ['root'] } }, required: ['name'], additionalProperties: false };
  const spec = closed({ name: text, properties: text, additionalProperties: false }, { not });
  t.strictSame(await checkSpec(spec, { name: 'web', properties: 'a' }), []);
  t.match(await checkSpec(spec, { name: 'root', properties: 'a' }), [/^error spec: /]);
  t.strictSame(await checkSpec(spec, { additionalProperties: 1 }), [
    `warning spec.additionalProperties: undeclared field ${MAY_BE_NEWER}`,
  ]);
});

t.test('CEL rules, defaults and bounds hold as in the CRD', async (t) => {
  const spec = closed(
    { min: { type: 'integer', exclusiveMinimum: 0 }, max: { type: 'integer', default: 3 } },
    {
      required: ['min', 'max'],
      'x-kubernetes-validations': [{ rule: 'self.min <= self.max', message: 'min is above max' }],
    },
  );
  t.strictSame(await checkSpec(spec, { min: 1 }), []);
  t.strictSame(await checkSpec(spec, { min: 4 }), ['error spec: broken rule: min is above max']);
  t.match(await checkSpec(spec, { min: 0 }), [/^error spec.min: invalid value/]);
  t.strictSame(await checkSpec(spec, {}), ['error spec.min: required field is missing']);
});

t.test('what a later release of the CRD may have added is a warning, and a typo is an error', async (t) => {
  const spec = closed({
    provider: closed({ vault: text }, { minProperties: 1 }),
    tier: { type: 'string', enum: ['Gold', 'Silver'] },
  });
  t.strictSame(await checkSpec(spec, { provider: { keyring: 'a' }, tier: 'Platinum' }), [
    `warning spec.provider: invalid value; it must have at least 1 field ${MAY_BE_NEWER}`,
    `warning spec.provider.keyring: undeclared field ${MAY_BE_NEWER}`,
    `warning spec.tier: invalid value; it must be one of "Gold", "Silver" ${MAY_BE_NEWER}`,
  ]);
  t.strictSame(await checkSpec(spec, { provider: { vualt: 'a' }, tier: 'gold' }), [
    'error spec.provider: invalid value; it must have at least 1 field',
    'error spec.provider.vualt: undeclared field; did you mean "vault"?',
    'error spec.tier: invalid value; it must be one of "Gold", "Silver"; did you mean "Gold"?',
  ]);
  t.strictSame(await checkBy(objectOf({ spec }), withMetadata(widget({}), { someFake: 1 })), [
    'error metadata.someFake: undeclared field',
  ]);
});

t.test('no error rests on the scope or the status subresource, which catalogues leave out', async (t) => {
  const root = objectOf({ spec: closed({}), status: closed({ phase: text }, { required: ['phase'] }) });
  const inNamespace = (namespace) => withMetadata(widget({}), { namespace });
  const lines = await checkBy(root, inNamespace('a'), inNamespace('B_'), { ...widget({}), status: {} });
  t.strictSame(
    lines.filter((line) => !line.startsWith('warning status')),
    [],
  );
});

t.test('a schema that was made from Go types gives only warnings', async (t) => {
  const metadata = closed({ managedFields: { type: ['array', 'null'] } });
  const root = closed({ metadata, spec: closed({ raw: { type: ['object', 'null'] }, host: text }) });
  t.strictSame(await checkBy(root, widget({ raw: { any: 1 }, hots: 'a' })), [
    'warning spec.hots: undeclared field; did you mean "host"? (only a warning, since an aggregated API may not go by its schema)',
  ]);
});

t.test('what is not the schema of a CRD defines no kind', async (t) => {
  for (const other of [null, [], {}, { kind: 'CustomResourceDefinition' }, { properties: [] }])
    t.throws(() => defineFromJsonSchema(WIDGET, other), { message: 'not the JSON Schema of a kind' });
  t.throws(() => defineFromJsonSchema(WIDGET, objectOf({ spec: { $ref: '#/definitions/Spec' } })), {
    message: 'it has "$ref", which no CRD can have',
  });
});
