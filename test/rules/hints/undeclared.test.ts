import t from 'tap';
import { bundledSchemas } from '../../../src/schema/bundled.js';
import { check } from '../../support/check.js';
import { configMap, deployment, service, withMetadata } from '../../support/samples.js';

const hintsFor = async (object, options?) =>
  (await check([object], options))
    .filter((line) => line.includes(': undeclared field'))
    .map((line) => line.replace(/^.*?undeclared field;? ?/, ''));
const objectOf = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: 'web' }, spec });
const workload = (kind, spec) => objectOf('apps/v1', kind, { ...deployment().spec, ...spec });
const under = (...maps) => maps.map((map) => `it belongs under "${map}"`);
const meant = (...names) => names.map((name) => `did you mean "${name}"?`);

t.test('a label or an annotation one level too high', async (t) => {
  const inMetadata = (metadata) => hintsFor(withMetadata(service(), metadata));
  t.strictSame(await inMetadata({ annotations: null, owner: 'shop' }), under('annotations'));
  t.strictSame(
    await inMetadata({ labels: { a: 'b' }, team: 'shop', link: 'https://a' }),
    under('labels', 'annotations'),
  );
  t.strictSame(
    await inMetadata({ app: 'web', 'app.kubernetes.io/name': 'web', 'prometheus.io/scrape': 'true' }),
    under('labels', 'labels', 'annotations'),
  );
  t.strictSame(await hintsFor({ ...service(), 'app.kubernetes.io/name': 'web' }), under('metadata.labels'));
  t.strictSame(await inMetadata({ labels: {}, namespce: 'a', clusterIP: 'None' }), [
    ...meant('namespace'),
    'it belongs at "spec"',
  ]);
  t.strictSame(await inMetadata({ nothingLikeIt: 'a' }), ['']);
});

t.test("a Secret's stray entry is never sent to its metadata", async (t) => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'web' } };
  t.strictSame(await hintsFor({ ...secret, 'tls.key': 'a' }), ['']);
  t.strictSame(await hintsFor({ ...secret, stringData: {}, 'tls.key': 'a' }), under('stringData'));
});

t.test('an entry of another map of strings', async (t) => {
  t.strictSame(await hintsFor(service({ selector: { tier: 'a' }, app: 'web' })), under('selector'));
  t.strictSame(await hintsFor({ ...configMap('a', null), LEVEL: 'debug' }), under('data'));
});

t.test('a selector without matchLabels', async (t) => {
  const podSelector = { 'app.kubernetes.io/name': 'shop', role: 'db', name: 'shop' };
  t.strictSame(
    await hintsFor(objectOf('networking.k8s.io/v1', 'NetworkPolicy', { podSelector })),
    under('matchLabels', 'matchLabels', 'matchLabels'),
  );
  t.strictSame(await hintsFor(workload('StatefulSet', { selector: { matchLabel: {}, serviceName: 'a' } })), [
    ...meant('matchLabels'),
    'it belongs one level up, under "spec"',
  ]);
});

t.test("a sibling kind's name for the field", async (t) => {
  const rolling = { type: 'RollingUpdate' };
  t.strictSame(await hintsFor(workload('StatefulSet', { strategy: rolling })), meant('updateStrategy'));
  t.strictSame(
    await hintsFor(workload('Deployment', { updateStrategy: rolling, volumeClaimTemplates: [] })),
    [...meant('strategy'), 'only a StatefulSet has it'],
  );
  t.strictSame(await hintsFor(workload('DaemonSet', { replicas: 2 })), [
    'a DaemonSet runs one pod on each node; remove it',
  ]);
  const volumes = [
    { name: 'a', secret: { name: 'a' } },
    { name: 'b', persistentVolumeClaim: { name: 'b' } },
  ];
  t.strictSame(
    await hintsFor(deployment({ ports: [{ port: 80 }] }, { volumes })),
    meant('containerPort', 'secretName', 'claimName'),
  );
});

t.test('the fields of removed beta APIs', async (t) => {
  const paths = [{ backend: { serviceName: 'web', servicePort: 80 } }, { backend: { servicePort: 'http' } }];
  t.strictSame(
    await hintsFor(
      objectOf('networking.k8s.io/v1', 'Ingress', {
        backend: { serviceName: 'web' },
        rules: [{ http: { paths } }],
      }),
    ),
    meant('defaultBackend', 'service.name', 'service.port.number', 'service.port.name'),
  );
  const metrics = [
    { resource: { name: 'cpu', targetAverageUtilization: 80 } },
    { pods: { metricName: 'load', targetAverageValue: '1k' } },
  ];
  t.strictSame(
    await hintsFor(objectOf('autoscaling/v2', 'HorizontalPodAutoscaler', { metrics })),
    meant('target.averageUtilization', 'metric.name', 'target.averageValue'),
  );
});

t.test('a dotted key', async (t) => {
  t.strictSame(await hintsFor(deployment({ 'resources.limits.cpu': 1 })), [
    'a dot does not nest keys; put each under the one before',
  ]);
});

t.test('no hint leads to a field that the cluster drops', async (t) => {
  for (const version of ['1.33', '1.34']) {
    t.strictSame(
      await hintsFor(deployment({}, { limits: { memory: '1Gi' } }), { schemas: bundledSchemas(version) }),
      under('containers[].resources'),
      version,
    );
  }
  const typo = deployment({}, { resourcs: {} });
  t.strictSame(await hintsFor(typo, { schemas: bundledSchemas('1.33') }), ['']);
  t.strictSame(await hintsFor(typo), meant('resources'));
});
