import t from 'tap';
import { bundledSchemas } from '../../../src/schema/bundled.js';
import { check } from '../../support/check.js';
import { CORNERS, CREATE_CORNERS, RECENT_CORNERS, STRICT_CORNERS } from '../../support/corners.js';
import { crd, widget } from '../../support/samples.js';

const errorsIn = async (object, options?) =>
  (await check([object], options)).flatMap((line) => /^error (\S+): /.exec(line)?.[1] ?? []);

t.test('each corner has an error where the server refuses it, and no other', async (t) => {
  for (const [name, object, path] of [...CORNERS, ...RECENT_CORNERS])
    t.strictSame(await errorsIn(object), path ? [path] : [], name);
});

t.test('so it has where only a create is refused', async (t) => {
  for (const [name, object, path] of CREATE_CORNERS)
    t.strictSame(await errorsIn(object, { operation: 'install' }), path ? [path] : [], name);
});

t.test('an ambiguous address is an error from 1.36, a warning by default, and sound before', async (t) => {
  const [older, newer] = ['1.35', '1.36'].map((version) => ({ schemas: bundledSchemas(version) }));
  for (const [name, object, path] of STRICT_CORNERS) {
    t.strictSame(await errorsIn(object, newer), path ? [path] : [], name);
    t.strictSame(await check([object], older), [], name);
    const warned = (await check([object])).map(
      (line) => /^warning (\S+): .*1\.36 refuses it/.exec(line)?.[1],
    );
    t.strictSame(warned, path ? [path] : [], name);
  }
});

t.test('a null limit in a plain file is a warning, since kubectl apply leaves it out', async (t) => {
  const [[, object, path]] = CREATE_CORNERS;
  t.strictSame(await check([object]), [
    `warning ${path}: broken rule: the server takes a null limit for 0, which is below the request (only a warning, since the server may accept it)`,
  ]);
});

t.test('two integers that differ only past 53 bits are no duplicates', async (t) => {
  const ids = crd({ v1: { type: 'array', items: { type: 'integer' }, 'x-kubernetes-list-type': 'set' } });
  const listing = (numbers) => JSON.stringify(widget([])).replace('[]', `[${numbers}]`);
  t.strictSame(await check([ids, listing('1234567890123456789, 1234567890123456788')]), []);
  t.match(await check([ids, listing('1, 1')]), [/^error spec\[1\]: duplicate entry/]);
});

t.test("a CRD's formats are those of the version at hand", async (t) => {
  const objects = [crd({ v1: { type: 'integer', format: 'int32' } }), widget(2 ** 31)];
  t.strictSame(await check(objects, { schemas: bundledSchemas('1.35') }), []);
  t.strictSame(await check(objects, { schemas: bundledSchemas('1.36') }), [
    'error spec: invalid value; it must be between -2147483648 and 2147483647',
  ]);
});
