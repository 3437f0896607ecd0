import t from 'tap';
import { defineCrd, openCrd } from '../../src/schema/crd.js';
import { UnavailableError } from '../../src/schema/kind.js';
import { recordOf, releaseOf } from '../../tools/releases.js';
import { appWith } from '../support/app.js';
import { builtins, check } from '../support/check.js';
import {
  configMap,
  crd,
  deployment,
  hook,
  objectOf,
  service,
  stream,
  text,
  widget,
  withMetadata,
} from '../support/samples.js';

const refused = () => Promise.reject(new UnavailableError('403'));
const view = (more) => ({ mutators: async () => [], stored: async () => undefined, ...more });
/** For each finding, its reason for being a warning, or `error`. */
const reasons = async (documents, options) =>
  (await check(documents, options)).map(
    (line) => /only a warning, since (.*)\)$/.exec(line)?.[1] ?? line.split(' ')[0],
  );

const badPort = service({ ports: [{ port: 70_000 }] });
const badLabel = (object) => withMetadata(object, { labels: { chart: 'a+b' } });
const mounting = deployment({ volumeMounts: [{ name: 'data', mountPath: '/data' }] });

t.test('a mutator casts doubt on what validation refuses of its kinds, and on nothing else', async (t) => {
  const mutators = async () => [
    {
      configuration: 'policies',
      name: 'ports.example.com',
      rules: [{ apiGroups: [''], resources: ['services'] }],
    },
  ];
  const documents = [
    badPort,
    service({ someFake: 1 }, 'b'),
    service({ type: 1 }, 'c'),
    badLabel(configMap()),
  ];
  t.strictSame(await reasons(documents, { cluster: { mutators } }), [
    'the mutator ports.example.com may mend it',
    'error',
    'error',
    'error',
  ]);
  for (const name of ['policies', 'ports.example.com'])
    t.strictSame(
      await reasons([badPort], { cluster: { mutators }, configuration: { ignoreMutators: [name] } }),
      ['error'],
    );
  t.strictSame(await reasons([badPort], { cluster: { mutators: refused } }), [
    'it depends on the mutators: 403',
  ]);
  t.strictSame(
    await reasons([service()], { cluster: { mutators: () => t.fail('nothing depends on them') } }),
    [],
  );
});

t.test(
  'what a merge could mend denies only if the object is absent, recreated, or still flawed',
  async (t) => {
    const upgrade = (stored, object = mounting) =>
      reasons([object], { operation: 'upgrade', cluster: view({ stored }) });
    const withVolume = async () => deployment({}, { volumes: [{ name: 'data', emptyDir: {} }] });
    t.strictSame(await upgrade(async () => undefined), ['error']);
    t.strictSame(await upgrade(async () => deployment()), ['error']);
    t.strictSame(await upgrade(withVolume), ['the merge with the stored object may mend it']);
    t.strictSame(await upgrade(withVolume, hook(mounting, 'pre-upgrade')), ['error']);
    t.strictSame(await upgrade(async () => mounting), ['the stored object has it too']);
    t.strictSame(await upgrade(refused, badLabel(mounting)), [
      'error',
      'it depends on the stored object: 403',
      'warning',
    ]);
  },
);

t.test('a Secret or ConfigMap is never read', async (t) => {
  const cluster = view({ stored: () => t.fail('it was read') });
  t.strictSame(await reasons([badLabel(configMap('a', { 'a b': '' }))], { operation: 'upgrade', cluster }), [
    'error',
    'error',
  ]);
});

t.test(
  "on an upgrade, a custom resource's bad value denies only if it cannot be stored already",
  async (t) => {
    const kind = await openCrd(defineCrd(crd({ v1: objectOf({ a: text }) })), builtins);
    const upgrade = (generation, stored, object = widget({ a: 1, other: 1 })) =>
      reasons([object], {
        operation: 'upgrade',
        cluster: view({ stored }),
        schemas: { lookup: (type) => builtins.lookup(type) ?? { ...kind, generation } },
      });
    t.strictSame(await upgrade(2, async () => widget({ a: 1 })), ['the stored object has it too', 'error']);
    t.strictSame(await upgrade(2, async () => widget({ a: 2 })), [
      'Helm sends only what differs from the last manifest',
      'error',
    ]);
    t.strictSame(await upgrade(2, async () => widget({})), ['error', 'error']);
    t.strictSame(await upgrade(2, refused), ['the stored object may hold it already', 'error']);
    t.strictSame(await upgrade(2, async () => undefined), ['error', 'error']);
    t.strictSame(await upgrade(1, refused), ['error', 'error']);
    t.strictSame(await upgrade(2, refused, withMetadata(widget({}), { labels: { a: 1 } })), ['error']);
    t.strictSame(await reasons([service({ type: 1 })], { operation: 'upgrade' }), ['error']);
  },
);

t.test('a bare Pod counts as mutated, and a gate drops a field before it is validated', async (t) => {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec: mounting.spec.template.spec };
  t.strictSame(await reasons([pod], {}), ['the server completes a Pod before it validates it']);
  const gated = deployment({}, { hostnameOverride: 'Not A Name' });
  t.strictSame(await reasons([gated], { configuration: { rules: { 'gated-field': 'off' } } }), []);
});

t.test('a kind without the status subresource keeps status, so the server validates it', async (t) => {
  const [version] = crd({ v1: text }).spec.versions;
  const schema = { openAPIV3Schema: objectOf({ status: objectOf({ a: text }) }) };
  const withStatus = (more) =>
    reasons(
      [crd({}, 'Widget', { versions: [{ ...version, schema, ...more }] }), { ...widget(), status: { a: 1 } }],
      {},
    );
  t.strictSame(await withStatus({}), ['error']);
  t.strictSame(await withStatus({ subresources: { status: {} } }), ['status is not for a manifest to set']);
});

t.test('a review does not wait for a stored object that is late', async (t) => {
  const { verdict } = appWith({ cluster: view({ stored: () => new Promise(() => undefined) }) });
  t.equal(
    await verdict(recordOf(releaseOf(stream(service()), { info: { status: 'pending-upgrade' } }))),
    'fieldgate: Service web: a rule was not checked: the stored object cannot be read: the API server did not answer in time',
  );
});
