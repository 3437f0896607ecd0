// What the API server does with each CEL function is in test/e2e/custom-resources.test.ts.
import t from 'tap';
import { check } from '../support/check.js';
import { crd, objectOf, text, widget } from '../support/samples.js';

const integer = { type: 'integer' };
const listOf = (items) => ({ type: 'array', items });
const ruled = (schema, ...rules) => ({
  ...schema,
  'x-kubernetes-validations': rules.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
});
const range = objectOf({ low: integer, high: { ...integer, default: 10 } });
const checkSpec = (schema, spec, options?) => check([crd({ v1: schema }), widget(spec)], options);
const notChecked = (reason, path = 'spec') => `warning ${path}: a rule was not checked: ${reason}`;

t.test("a broken rule is shown by the CRD's message, at the field that the rule names", async (t) => {
  const schema = ruled(range, {
    rule: 'self.low <= self.high',
    message: 'low is\n  too high',
    fieldPath: '.low',
  });
  t.strictSame(await checkSpec(schema, { low: 10 }), []);
  t.strictSame(await checkSpec(schema, { low: 11 }), ['error spec.low: broken rule: low is too high']);
});

t.test('a message expression would show values, so the rule stands in for it', async (t) => {
  const schema = ruled(text, { rule: 'size(self) > 9', messageExpression: 'self + " is short"' });
  t.strictSame(await checkSpec(schema, 'hunter2'), [
    'error spec: broken rule: the CRD demands size(self) > 9',
  ]);
});

t.test('a rule that reads an absent field is broken', async (t) => {
  t.strictSame(await checkSpec(ruled(range, 'self.low > 0'), { low: null }), [
    'error spec: broken rule: the CRD demands self.low > 0',
  ]);
});

t.test('one mistake is one finding, as the server runs no rule on a value of the wrong shape', async (t) => {
  t.strictSame(await checkSpec(ruled({ ...range, required: ['low'] }, 'self.low > 0'), {}), [
    'error spec.low: required field is missing',
  ]);
  t.strictSame(await checkSpec(ruled(range, 'self.low > 0'), { low: '1' }), [
    'error spec.low: expected an integer, found a string; remove the quotes',
  ]);
});

t.test('rules that the server does not run on a create are left alone', async (t) => {
  t.strictSame(await checkSpec(ruled(text, 'self == oldSelf'), 'a'), []);
  const typeless = { 'x-kubernetes-preserve-unknown-fields': true, properties: { a: ruled(text, 'false') } };
  t.strictSame(await checkSpec(typeless, { a: 'a' }), []);
});

t.test('a rule at the root sees the name, and no status that is a subresource', async (t) => {
  const definition = crd({ v1: text });
  const [version] = definition.spec.versions;
  version.subresources = { status: {} };
  const root = objectOf({ spec: text, status: ruled(text, 'false') });
  version.schema.openAPIV3Schema = ruled(root, 'self.metadata.name == self.spec', '!has(self.status)');
  t.strictSame(await check([definition, { ...widget('one'), status: 'ready' }]), []);
  t.match(await check([definition, widget('two')]), [
    /^error .*the CRD demands self.metadata.name == self.spec$/,
  ]);
});

t.test('a rule that cannot be run is a warning, once for an object', async (t) => {
  const reasons = {
    'self.unheardOf()': 'fieldgate lacks the function unheardOf',
    'self.unheardOf() || [0][1] == 0': 'fieldgate lacks the function unheardOf',
    'size(self) < 1u': 'fieldgate lacks unsigned integers',
    'size([?optional.of(self)]) > 0': 'fieldgate cannot read it',
    'self.matches("(")': 'its pattern is not valid',
  };
  for (const [rule, reason] of Object.entries(reasons))
    t.strictSame(
      await checkSpec(listOf(ruled(text, rule)), ['a', 'b']),
      [notChecked(reason, 'spec[0]')],
      rule,
    );
  t.strictSame(
    await checkSpec(ruled(text, 'self.unheardOf() || self == "a"'), 'a'),
    [],
    'it holds either way',
  );
});

t.test('a pattern does not backtrack', async (t) => {
  t.strictSame(await checkSpec(ruled(text, 'self.matches("(a+)+$")'), `${'a'.repeat(5000)}x`), [
    'error spec: broken rule: the CRD demands self.matches("(a+)+$")',
  ]);
});

t.test('what would take too long is given up', async (t) => {
  const doubled = (times, step) => `[self]${`.map(x, ${step})`.repeat(times)}`;
  const many = Array.from({ length: 2000 }, (_, index) => `item-${index}`);
  const cases = {
    'nested loops': [ruled(listOf(text), 'self.all(a, self.all(b, self.all(c, true)))'), many],
    'errors in a loop': [ruled(listOf(text), 'self.all(a, self.all(b, {"a": true}[b]))'), many],
    'a doubling text': [ruled(text, `${doubled(60, 'x + x')}[0] != ""`), 'a'],
    'a doubling list': [ruled(listOf(text), `${doubled(60, 'x + x')}[0] != []`), ['a']],
    'a doubling tree': [ruled(text, `${doubled(60, '[x, x]')}.all(x, x == x)`), 'a'],
    'a pattern that is large to compile': [{ ...text, pattern: 'a{1000}'.repeat(1000) }, 'a'],
    'a large pattern on a long text': [{ ...text, pattern: '[ab]*a[ab]{999}c' }, 'ab'.repeat(100_000)],
    'defaults that multiply': [
      ruled(listOf(objectOf({ a: { ...listOf(text), default: many } })), 'true'),
      many.map(() => ({})),
    ],
  };
  for (const [name, [schema, spec]] of Object.entries(cases))
    t.strictSame(await checkSpec(schema, spec), [notChecked('it would take too long')], name);
});

t.test('a release has one budget, and each object that it does not reach says so', async (t) => {
  const costly = crd({ v1: ruled(text, 'lists.range(200000).size() > 0') });
  const objects = Array.from({ length: 40 }, (_, index) => widget('a', 'v1', 'Widget', `n${index}`));
  const lines = await check([costly, ...objects], { operation: 'install' });
  t.strictSame(lines, Array(28).fill(notChecked('it would take too long')));
  t.strictSame(
    await check([costly, objects[0]], { operation: 'install' }),
    [],
    'the next release has its own',
  );
});
