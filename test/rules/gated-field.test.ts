import t from 'tap';
import { bundledSchemas, defaultServer } from '../../src/schema/bundled.js';
import { isGatedOff } from '../../src/schema/gates.js';
import { check } from '../support/check.js';
import { deployment } from '../support/samples.js';

const on = (version) => ({ schemas: bundledSchemas(version) });
const drops = (path, gate) =>
  `warning spec.template.spec.${path}: the cluster drops this field, since its feature gate ${gate} is off`;

t.test('a field is reported on the versions that drop it', async (t) => {
  const manifest = deployment({}, { hostUsers: false, resources: { limits: { memory: '256Mi' } } });
  t.strictSame(await check([manifest], on('1.32')), [
    drops('hostUsers', 'UserNamespacesSupport'),
    drops('resources', 'PodLevelResources'),
  ]);
  t.strictSame(await check([manifest], on('1.33')), [drops('resources', 'PodLevelResources')]);
  t.strictSame(await check([manifest], on('1.34')), []);
});

t.test('a value that changes nothing is passed over', async (t) => {
  const container = { securityContext: { procMount: 'Default' }, resizePolicy: [] };
  const pod = { hostUsers: true, resources: { limits: {}, requests: null }, resourceClaims: null };
  t.strictSame(await check([deployment(container, pod)], on('1.32')), []);
});

t.test('a field that its map cannot do without says so', async (t) => {
  const manifest = deployment({ lifecycle: { preStop: { sleep: { seconds: 5 } } } });
  t.strictSame(await check([manifest], on('1.29')), [
    `${drops('containers[0].lifecycle.preStop.sleep', 'PodLifecycleSleepAction')}; the server may then refuse what is left`,
  ]);
});

t.test('a gated field inside a dropped one is not reported again', async (t) => {
  t.strictSame(await check([deployment({}, { resources: { claims: [{ name: 'gpu' }] } })], on('1.32')), [
    drops('resources', 'PodLevelResources'),
  ]);
});

t.test('a path is gated off at and below a dropped field, and nowhere else', (t) => {
  const kind = bundledSchemas('1.33').lookup({ group: '', version: 'v1', kind: 'Pod' });
  const paths = [
    ['spec', 'resources'],
    ['spec', 'resources', 'limits', 'memory'],
    ['spec', 'containers', 0, 'lifecycle', 'stopSignal'],
  ];
  const others = [['spec'], ['spec', 'containers', 0, 'resources'], ['spec', 'unknown', 'resources']];
  t.strictSame(
    [...paths, ...others].filter((path) => isGatedOff(kind, kind.schemaOf('v1'), path)),
    paths,
  );
  t.end();
});

t.test('gates that are only a guess draw no finding', async (t) => {
  const { lookup } = bundledSchemas('1.34');
  const schemas = { lookup: (type) => ({ ...lookup(type), server: defaultServer('1.99') }) };
  const manifest = deployment({ lifecycle: { stopSignal: 'SIGTERM' } });
  t.strictSame(await check([manifest]), [
    drops('containers[0].lifecycle.stopSignal', 'ContainerStopSignals'),
  ]);
  t.strictSame(await check([manifest], { schemas }), []);
});
