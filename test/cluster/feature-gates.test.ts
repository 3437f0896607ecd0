import t from 'tap';
import { readServer } from '../../src/cluster/feature-gates.js';
import { defaultServer } from '../../src/schema/bundled.js';
import { fakeApi } from '../support/fake-api.js';

const gate = (name, state) => `kubernetes_feature_enabled{name="${name}",stage="BETA"} ${state}\n`;

t.test('the gates are read from the metrics, without waiting for the rest of the page', async (t) => {
  const { api, serve } = await fakeApi(t);
  serve('/version', { major: '1', minor: '33+' });
  serve('/metrics', (_, response) => {
    response.write(
      `etcd_requests 1\n${gate('ImageVolume', 1)}${gate('NodeSwap', 1)}${gate('ProcMountType', 0)}up 1\n`,
    );
  });
  t.strictSame(await readServer(api), {
    version: '1.33',
    gates: { ImageVolume: true, ProcMountType: false },
  });
});

t.test('without the right to read the metrics', async (t) => {
  const { api, serve, intercept } = await fakeApi(t);
  intercept(({ path }) => (path === '/metrics' ? { status: 403 } : undefined));

  serve('/version', { major: '1', minor: '34', emulationMajor: '1', emulationMinor: '33' });
  t.strictSame(await readServer(api), defaultServer('1.33'), "the emulated version's defaults count");

  const known = { version: '1.33', gates: { ImageVolume: true } };
  t.equal(await readServer(api, known), known, 'gates that were read before still count');

  serve('/version', { major: '1', minor: '99' });
  const { gates, ...rest } = await readServer(api, known);
  t.strictSame(
    rest,
    { version: '1.99', assumed: 'guess' },
    'those of a version that is not bundled are a guess',
  );
  t.strictSame([gates.ProcMountType, gates.AppArmorFields, gates.GenericWorkload], [true, undefined, false]);
});
