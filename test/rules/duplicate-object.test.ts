import t from 'tap';
import { check } from '../support/check.js';
import { configMap, hook, service, withMetadata } from '../support/samples.js';

t.test('in files, an object that is given twice is a warning', async (t) => {
  t.strictSame(
    await check([configMap(), withMetadata(configMap(), { namespace: 'shop' })], { namespace: 'shop' }),
    [
      'warning metadata.name: the object is given twice; the first is at line 2 (only a warning, since the server may accept it)',
    ],
  );
});

t.test('another kind, another namespace and a hook are other objects', async (t) => {
  const others = [
    service({}, 'settings'),
    withMetadata(configMap(), { namespace: 'shop' }),
    hook(configMap(), 'post-install'),
  ];
  t.strictSame(await check([configMap(), ...others]), []);
});
