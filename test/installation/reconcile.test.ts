import { X509Certificate } from 'node:crypto';
import t from 'tap';
import { CrdCache, CRDS_PATH } from '../../src/cluster/crds.js';
import { keepReconciled } from '../../src/installation/reconcile.js';
import { createAuthority } from '../../src/tls/certificates.js';
import { until } from '../../tools/cluster/processes.js';
import { fakeApi } from '../support/fake-api.js';
import { crd, objectOf, text } from '../support/samples.js';

const SECRETS = '/api/v1/namespaces/gate/secrets';
const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const ENTRIES = ['releases.fieldgate.dev', 'objects.fieldgate.dev'];

const authority = await createAuthority();
const stored = { 'ca.crt': btoa(authority.cert), 'ca.key': btoa(authority.key) };
const secretWith = (data, metadata = {}) => ({ metadata: { name: 'ca', ...metadata }, data });
const configurationWith = (caBundle) => ({
  metadata: { name: 'gate' },
  webhooks: ENTRIES.map((name) => ({ name, clientConfig: { caBundle } })),
});

/** One replica, before an API server that accepts each write and stores none. */
async function replica(t, { secret, configuration = configurationWith(stored['ca.crt']), crds = [] }) {
  const fake = await fakeApi(t);
  const secrets = fake.collection(SECRETS, [secret]);
  const configurations = fake.collection(CONFIGURATIONS, configuration ? [configuration] : []);
  fake.collection(CRDS_PATH, crds);
  fake.intercept(({ method }) => (method === 'PATCH' ? { status: 200 } : undefined));
  const cache = new CrdCache(fake.connection);
  await cache.watch.synced;
  const served = [];
  const tls = { namespace: 'gate', secret: 'ca', names: ['gate.gate.svc'], use: (pair) => served.push(pair) };
  await keepReconciled(fake.connection, { webhookConfiguration: 'gate', crds: cache, tls }).done;
  const writes = (path = '') =>
    fake.requests
      .filter((request) => request.method === 'PATCH' && request.path.startsWith(path))
      .map(({ body }) => JSON.parse(body));
  const isSignedBy = (ca) => new X509Certificate(served[0].cert).verify(new X509Certificate(ca).publicKey);
  return { secrets, configurations, writes, isSignedBy };
}

t.test('where all is in order it writes nothing, and serves a certificate of the stored CA', async (t) => {
  const { writes, isSignedBy } = await replica(t, { secret: secretWith(stored) });
  t.strictSame(writes(), []);
  t.ok(isSignedBy(authority.cert));
});

t.test('it fills an empty Secret, unless another replica has by then, and publishes that CA', async (t) => {
  const { writes, isSignedBy } = await replica(t, {
    secret: secretWith({}),
    configuration: configurationWith(undefined),
  });
  const [{ metadata, data }] = writes(SECRETS);
  t.equal(metadata.resourceVersion, '1');
  t.ok(isSignedBy(atob(data['ca.crt'])));
  t.strictSame(writes(CONFIGURATIONS)[0], {
    metadata: { resourceVersion: '1' },
    webhooks: [
      { name: ENTRIES[0], clientConfig: { caBundle: data['ca.crt'] } },
      { name: ENTRIES[1], clientConfig: { caBundle: data['ca.crt'] }, rules: [] },
    ],
  });
});

t.test('a deleted Secret gets back the CA in use, and its labels', async (t) => {
  const labels = { team: 'platform' };
  const { secrets, writes } = await replica(t, { secret: secretWith(stored, { labels }) });
  secrets.remove('ca');
  t.strictSame(await until('the write', () => writes(SECRETS)[0]), {
    apiVersion: 'v1',
    kind: 'Secret',
    ...secretWith(stored, { labels }),
  });
});

t.test('a rotation publishes the next CA, and goes on signing with the current one', async (t) => {
  const { writes, isSignedBy } = await replica(t, {
    secret: secretWith(stored, { annotations: { 'fieldgate/rotate': 'now' } }),
  });
  const [{ metadata, data }] = writes(SECRETS);
  t.strictSame(metadata.annotations, { 'fieldgate/rotate': null });
  t.has(data, stored);
  t.equal(
    atob(writes(CONFIGURATIONS)[0].webhooks[0].clientConfig.caBundle),
    authority.cert + atob(data['next.crt']),
  );
  t.ok(isSignedBy(authority.cert));
});

t.test('a webhook configuration that is gone is not made again', async (t) => {
  t.strictSame((await replica(t, { secret: secretWith(stored), configuration: null })).writes(), []);
});

t.test('the objects entry gets just the kinds that can lose a field after admission', async (t) => {
  const crds = [
    crd({ v1beta1: objectOf({ size: text, file: text }), v1: objectOf({ size: text }) }),
    crd({ v1: objectOf({ size: text }) }, 'Gadget'),
  ].map((definition) => ({ ...definition, status: { acceptedNames: definition.spec.names } }));
  const { writes } = await replica(t, { secret: secretWith(stored), crds });
  const rule = {
    apiGroups: ['example.com'],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources: ['widgets'],
    scope: '*',
  };
  t.strictSame(writes()[0].webhooks, [
    { name: ENTRIES[1], clientConfig: { caBundle: stored['ca.crt'] }, rules: [rule] },
  ]);
});
