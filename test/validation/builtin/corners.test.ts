import t from 'tap';
import { check } from '../../support/check.js';
import { CORNERS, CREATE_CORNERS, RECENT_CORNERS } from '../../support/corners.js';

const errorsIn = async (object, options?) =>
  (await check([object], options)).flatMap((line) => /^error (\S+): /.exec(line)?.[1] ?? []);

t.test('each corner has an error where the server refuses it, and no other', async (t) => {
  for (const [name, object, path] of [...CORNERS, ...RECENT_CORNERS])
    t.strictSame(await errorsIn(object), path ? [path] : [], name);
});
