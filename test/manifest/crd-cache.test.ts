import t from 'tap';
import { cachingCrds } from '../../src/manifest/crd-cache.js';
import { readDocuments } from '../../src/manifest/documents.js';
import { check } from '../support/check.js';
import { configMap, crd, objectOf, stream, text, widget } from '../support/samples.js';

const definition = crd({ v1: objectOf({ size: { ...text, default: 'a' }, colour: { ...text, odd: 1 } }) });
const manifest = stream(definition, configMap(), widget({ sise: 'a' }));

function freeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
}

t.test('a CRD is parsed once, and nothing else is kept', async (t) => {
  const parse = cachingCrds();
  const [first, second, third] = [1, 2, 3].map(() =>
    [...readDocuments(manifest, { parse })].map(({ object }) => object),
  );
  t.strictSame(third, first);
  t.strictSame(
    third.map((object, index) => object === second[index]),
    [true, false, false],
  );
});

t.test('a kept CRD gives the same verdict, and the check leaves it as it is', async (t) => {
  const parse = cachingCrds();
  const findings = (options) => check([], { documents: readDocuments(manifest, options) });
  const expected = await findings({});
  t.equal(expected.length, 2);
  t.strictSame(await findings({ parse }), expected);
  freeze([...readDocuments(manifest, { parse })][0].object);
  t.strictSame(await findings({ parse }), expected);
});

t.test('what is kept is bounded by its size', async (t) => {
  const parse = cachingCrds();
  const [first, ...others] = [1, 2, 3, 4].map(
    (n) => `kind: CustomResourceDefinition\na: "${String(n).repeat(3e6)}"`,
  );
  parse(first);
  const kept = parse(first);
  t.ok(parse(first) === kept);
  for (const other of others) parse(other);
  t.ok(parse(first) !== kept);
});

t.test('a CRD with aliases is neither copied nor kept', async (t) => {
  const parse = cachingCrds();
  const aliased = 'kind: CustomResourceDefinition\na: &a { b: c }\nd: *a';
  const { value } = parse(aliased);
  t.strictSame([value.d === value.a, parse(aliased).value === value], [true, false]);
});
