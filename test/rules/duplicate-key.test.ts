import t from 'tap';
import { check } from '../support/check.js';

const configMap = (name, data = '{ colour: blue }') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\ndata: ${data}\n`;
const LOST = 'warning apiVersion: an object is lost, since a "---" is missing before this one';

t.test('a lost separator is one finding', async (t) => {
  t.strictSame(await check([configMap('first') + configMap('second')]), [LOST]);
  t.strictSame(await check([configMap('first') + configMap('second') + configMap('third')]), [LOST]);
});

t.test('a key given twice is still named', async (t) => {
  t.strictSame(await check([configMap('first') + configMap('second', '{ a: b, a: c }')]), [
    LOST,
    'warning data.a: key is given twice; only the last counts',
  ]);
  t.strictSame(await check([`apiVersion: v1\nkind: ConfigMap\n${configMap('only')}`]), [
    'warning apiVersion: key is given twice; only the last counts',
    'warning kind: key is given twice; only the last counts',
  ]);
});
