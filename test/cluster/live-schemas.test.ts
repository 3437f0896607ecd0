import t from 'tap';
import { sharedReads } from '../../src/client/shared-reads.js';
import { CrdCache, CRDS_PATH } from '../../src/cluster/crds.js';
import { LiveSchemas } from '../../src/cluster/live-schemas.js';
import { fakeApi } from '../support/fake-api.js';
import { crd, objectOf, text, withMetadata } from '../support/samples.js';

const META = 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta';
const long = 'x'.repeat(1_000_000);

const documentOf = (group, kind, name, fields = {}) => ({
  components: {
    schemas: {
      [META]: objectOf({ name: text }),
      [name]: objectOf(
        { metadata: { $ref: `#/${META}` }, ...fields },
        { 'x-kubernetes-group-version-kind': [{ group, version: 'v1', kind }] },
      ),
    },
  },
});

async function clusterWith(t, crds, documents = {}) {
  const fake = await fakeApi(t);
  const all = {
    ...documents,
    'apiextensions.k8s.io': documentOf('apiextensions.k8s.io', 'CustomResourceDefinition', 'io.k8s.api.Crd'),
  };
  const paths = Object.keys(all).map((group) => [
    `apis/${group}/v1`,
    { serverRelativeURL: `/openapi/v3/${group}` },
  ]);
  fake.serve('/openapi/v3', { paths: Object.fromEntries(paths) });
  for (const [group, document] of Object.entries(all)) fake.serve(`/openapi/v3/${group}`, document);
  fake.serve('/version', { major: '1', minor: '34' });
  fake.serve('/apis', { groups: [{ name: 'example.com', versions: [{ version: 'v1' }] }] });
  fake.serve('/apis/example.com/v1', {
    resources: crds.map(({ spec }) => ({ kind: spec.names.kind, name: spec.names.plural })),
  });
  fake.collection(CRDS_PATH, crds);
  const cache = new CrdCache(fake.connection);
  await cache.watch.synced;
  const schemas = new LiveSchemas(fake.api, sharedReads(), cache);
  await schemas.refresh();
  return { schemas, requests: fake.requests };
}

t.test('CRDs that do not all fit in memory are read again when they are needed', async (t) => {
  const crds = Array.from({ length: 36 }, (_, index) => {
    const definition = crd({ v1: objectOf({ colour: { ...text, default: long } }) }, `Kind${index}`);
    return {
      ...withMetadata(definition, { uid: `${index}`, generation: 1 }),
      status: { acceptedNames: definition.spec.names },
    };
  });
  const { schemas } = await clusterWith(t, crds);
  const type = (kind) => ({ group: 'example.com', version: 'v1', kind });

  t.equal(schemas.lookup(type('Kind35')).plural, 'kind35s');
  t.equal(schemas.lookup(type('Kind0')), undefined);
  t.equal((await schemas.reread(type('Kind0'))).plural, 'kind0s');
  t.equal(schemas.lookup(type('Kind0')).plural, 'kind0s');
});

t.test('so are published groups', async (t) => {
  const groups = ['a', 'b', 'c', 'd', 'e'];
  const documents = groups.map((group) => [
    group,
    documentOf(group, 'Thing', 'io.k8s.api.Thing', { [long]: text }),
  ]);
  const { schemas } = await clusterWith(t, [], Object.fromEntries(documents));
  const type = (group) => ({ group, version: 'v1', kind: 'Thing' });

  t.strictSame(
    groups.filter((group) => schemas.lookup(type(group))),
    ['b', 'c', 'd', 'e'],
  );
  t.equal((await schemas.reread(type('a'))).group, 'a');
});

t.test('the metrics are not read again for each refresh or denial', async (t) => {
  const { schemas, requests } = await clusterWith(t, []);
  await schemas.refresh();
  await schemas.reread({ group: 'apiextensions.k8s.io', version: 'v1', kind: 'CustomResourceDefinition' });
  t.equal(requests.filter(({ path }) => path === '/metrics').length, 1);
});
