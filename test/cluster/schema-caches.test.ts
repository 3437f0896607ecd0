import t from 'tap';
import { sharedReads } from '../../src/client/shared-reads.js';
import { CrdCache, CRDS_PATH } from '../../src/cluster/crds.js';
import { clusterSchemas, LiveSchemas } from '../../src/cluster/live-schemas.js';
import { OBJECT_META } from '../../src/schema/schema.js';
import { until } from '../../tools/cluster/processes.js';
import { check } from '../support/check.js';
import { fakeApi } from '../support/fake-api.js';
import { crd, objectOf, text, widget, withMetadata } from '../support/samples.js';

const WIDGET = { group: 'example.com', version: 'v1', kind: 'Widget' };
const BUILTIN = { group: 'apiextensions.k8s.io', version: 'v1', kind: 'CustomResourceDefinition' };
const UNDECLARED = 'error spec.colour: undeclared field';

async function clusterWithWidgets(t) {
  const fake = await fakeApi(t);
  const publish = (field) => {
    const properties = { metadata: { $ref: `#/${OBJECT_META}` }, [field]: text };
    const schemas = {
      [OBJECT_META]: objectOf({ name: text }),
      'io.k8s.api.Definition': objectOf(properties, { 'x-kubernetes-group-version-kind': [BUILTIN] }),
    };
    fake.serve('/document', { components: { schemas } });
    fake.serve('/openapi/v3', {
      paths: { [`apis/${BUILTIN.group}/v1`]: { serverRelativeURL: `/document?hash=${field}` } },
    });
  };
  const crds = fake.collection(CRDS_PATH);
  let generation = 0;
  const define = (field) => {
    const definition = withMetadata(crd({ v1: objectOf({ [field]: text }) }), { generation: ++generation });
    crds.put({ ...definition, status: { acceptedNames: definition.spec.names } });
  };
  fake.serve('/version', { major: '1', minor: '34' });
  fake.serve('/apis', { groups: [{ name: WIDGET.group, versions: [WIDGET] }] });
  fake.serve('/apis/example.com/v1', { resources: [{ kind: 'Widget', name: 'widgets' }] });
  publish('old');
  define('size');

  const cache = new CrdCache(fake.connection);
  const schemas = new LiveSchemas(fake.api, sharedReads(), cache);
  await cache.watch.synced;
  await schemas.refresh();
  const requests = () => fake.requests.splice(0).map(({ path }) => path);
  requests();
  const verdictOn = (spec, source = schemas) => check([widget(spec)], { schemas: source });
  return { fake, crds, cache, schemas, define, publish, requests, verdictOn };
}

t.test('a sound object costs no request, and a denial one', async (t) => {
  const { requests, verdictOn } = await clusterWithWidgets(t);
  t.strictSame([await verdictOn({ size: 'a' }), requests()], [[], []]);
  t.strictSame(
    [await verdictOn({ colour: 'a' }), requests()],
    [[UNDECLARED], [`${CRDS_PATH}/widgets.example.com`]],
  );
});

t.test('the cache follows a CRD that is changed and deleted', async (t) => {
  const { crds, schemas, define, verdictOn } = await clusterWithWidgets(t);
  define('colour');
  await until('the change', () => schemas.lookup(WIDGET).generation === 2);
  t.strictSame(await verdictOn({ size: 'a' }), ['error spec.size: undeclared field']);
  crds.remove('widgets.example.com');
  t.ok(await until('the deletion', () => schemas.lookup(WIDGET) === undefined));
});

t.test('a cache that is behind denies nothing', async (t) => {
  const { crds, schemas, define, verdictOn } = await clusterWithWidgets(t);
  crds.silence();
  define('colour');
  t.equal(schemas.lookup(WIDGET).generation, 1);
  t.strictSame(await verdictOn({ colour: 'a' }), []);
});

t.test('while the watch is lost, even a clean verdict comes from the server', async (t) => {
  const { fake, crds, cache, verdictOn } = await clusterWithWidgets(t);
  fake.intercept(({ query }) => query.watch && { status: 403 });
  crds.cut();
  await until('the loss', () => !cache.watch.healthy);
  t.strictSame(await verdictOn({ size: 'a' }), []);
  fake.intercept(() => ({ status: 403 }));
  t.strictSame(await verdictOn({ size: 'a' }), [
    'unchecked (unavailable): its schema cannot be read: the API server answered 403 Forbidden',
  ]);
});

t.test('a published document is read again only when its hash has changed', async (t) => {
  const { schemas, publish, requests } = await clusterWithWidgets(t);
  await schemas.refresh();
  t.strictSame(requests(), ['/openapi/v3']);
  publish('new');
  await schemas.refresh();
  t.strictSame(requests(), ['/openapi/v3', '/document']);
  t.strictSame([...schemas.lookup(BUILTIN).schemaOf('v1').properties.keys()], ['metadata', 'new']);
});

t.test('the command line reads each schema once, and a failed read again', async (t) => {
  const { fake, requests, verdictOn } = await clusterWithWidgets(t);
  const schemas = await clusterSchemas(fake.api);
  fake.intercept(() => ({ status: 429, headers: { 'retry-after': '600' } }));
  t.strictSame(await verdictOn({ colour: 'a' }, schemas), [
    'unchecked (unavailable): its schema cannot be read: the API server answered 429 Too Many Requests',
  ]);
  fake.intercept();
  t.strictSame(await verdictOn({ colour: 'a' }, schemas), [UNDECLARED]);
  requests();
  t.strictSame([await verdictOn({ colour: 'a' }, schemas), requests()], [[UNDECLARED], []]);
});
