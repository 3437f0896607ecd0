import t from 'tap';
import { toPolicy } from '../../src/configuration/policy.js';
import { checkApplied, readLastApplied } from '../../src/pipeline/applied.js';
import { hideKeys } from '../../src/pipeline/hide-keys.js';
import { builtins, check, linesOf } from '../support/check.js';
import { crd, objectOf, text, widget } from '../support/samples.js';

const podWith = (...entries) =>
  `apiVersion: v1\nkind: Pod\nmetadata: {name: shop}\nspec:\n  containers:\n  - name: web\n    image: web\n    env:\n${entries.map((entry) => `    - ${entry.replaceAll('\n', '\n      ')}\n`).join('')}`;
const ENV = 'spec.containers[0].env[0]';
const WHY = 'the key is hidden, since it may be a piece of a value that needs quotes';
const HIDDEN = `error ${ENV}.(hidden): undeclared field; ${WHY}`;
const GLUED = `error ${ENV}.value:...: undeclared field; write it as "key: value", with the space`;

t.test('a key that is likely a piece of a value is hidden', async (t) => {
  const cases = [
    ['{name: PW, value: abc,tail}', HIDDEN],
    ['{name: PW,tail}', HIDDEN],
    ['{name: PW, value: abc,tail==}', HIDDEN],
    ['{name: PW, value: abc,tail:end}', HIDDEN],
    ['{name: PW, value:secret}', GLUED],
    ['name: PW\nvalue:secret: x', GLUED],
    ['name: PW\nDSN=db://u:secret@h: 5432', HIDDEN],
    ['name: PW\nvalue: abc\ntail: ""', HIDDEN],
    ['{<<: {name: PW,tail}}', HIDDEN],
  ];
  for (const [entry, line] of cases) t.strictSame(await check([podWith(entry)]), [line], entry);
});

t.test('under any rule, and anywhere in the path', async (t) => {
  t.strictSame(await check([podWith('{name: PW, value: a,tail,tail}')]), [
    HIDDEN,
    `warning ${ENV}.(hidden): key is given twice; only the last counts; ${WHY}`,
  ]);
  const users = { type: 'object', additionalProperties: objectOf({ role: text }) };
  t.strictSame(await check([crd({ v1: users }), widget({ 'admin:secret': { role: 1 } })]), [
    'error spec.(hidden).role: expected a string, found an integer; put it in quotes',
  ]);
});

t.test('an ordinary key is named, and so is any that the schema declares', async (t) => {
  const cases = [
    ['{name: PW, value: abc, someFake: 1}', `error ${ENV}.someFake: undeclared field`],
    ['name: PW\nsomeFake:', `error ${ENV}.someFake: undeclared field`],
    ['name: PW\n$patch: delete', `error ${ENV}.$patch: undeclared field`],
    ['name: PW\n"value ": abc', `error ${ENV}.(hidden): undeclared field; did you mean "value"?`],
  ];
  for (const [entry, line] of cases) t.strictSame(await check([podWith(entry)]), [line], entry);
  t.strictSame(await check([crd({ v1: objectOf({ '@type': text }) }), widget({ '@type': 1 })]), [
    'error spec.@type: expected a string, found an integer; put it in quotes',
  ]);
});

t.test('an annotation does not show which keys had a colon, so none without a value is named', async (t) => {
  const object = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, tail: null, someFake: 1 };
  const written = readLastApplied(JSON.stringify(object), object, { group: '', kind: 'Secret' });
  const setting = { policy: toPolicy({}), schemas: builtins };
  t.strictSame(linesOf(await checkApplied({ subject: {}, object, written }, setting)), [
    `error (hidden): undeclared field; ${WHY}`,
    'error someFake: undeclared field',
  ]);
});

t.test('an exemption matches the path as it is shown, and as version 0.1.0 showed it', async (t) => {
  const cases = [
    ['{name: PW, value: abc,tail}', '(hidden)'],
    ['{name: PW, value: abc,tail}', 'tail'],
    ['{name: PW, value: abc,tail==}', 'tail=...'],
    ['{name: PW, value:secret}', 'value:...'],
    ['name: PW\nvalue:secret: x', 'value:secret'],
  ];
  const exempting = (key) => ({ configuration: { exemptions: [{ path: `${ENV}.${key}`, reason: 'old' }] } });
  for (const [entry, key] of cases) t.strictSame(await check([podWith(entry)], exempting(key)), [], key);
  t.strictSame(await check([podWith('{name: PW,tail}')], exempting('other')), [HIDDEN]);
});

t.test('a rule can mark where a value was split, and a path in the values is hidden too', async (t) => {
  const locate = () => ({ valuesPath: ['a=b', 'c', 'ta'], defaultsPath: ['d e'] });
  const shown = hideKeys({ path: ['db', 'ta', 'il'], fault: { type: 'unused' }, splitOffAt: 1 }, {}, locate);
  t.strictSame(shown.path, ['db', '(hidden)']);
  t.strictSame(shown.written(), { valuesPath: ['(hidden)', 'c', '(hidden)'], defaultsPath: ['(hidden)'] });
});
