import t from 'tap';
import { bundledSchemas } from '../../../src/schema/bundled.js';
import { check } from '../../support/check.js';
import { CORNERS, CREATE_CORNERS, RECENT_CORNERS, STRICT_CORNERS } from '../../support/corners.js';

const errorsIn = async (object, options?) =>
  (await check([object], options)).flatMap((line) => /^error (\S+): /.exec(line)?.[1] ?? []);

t.test('each corner has an error where the server refuses it, and no other', async (t) => {
  for (const [name, object, path] of [...CORNERS, ...RECENT_CORNERS])
    t.strictSame(await errorsIn(object), path ? [path] : [], name);
});

t.test('so it has where only a create is refused', async (t) => {
  for (const [name, object, path] of CREATE_CORNERS.slice(1))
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
