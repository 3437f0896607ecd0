import t from 'tap';
import { defineCrd, openCrd } from '../../src/schema/crd.js';
import { UnavailableError } from '../../src/schema/kind.js';
import { addOpenApi, openCatalogue } from '../../src/schema/openapi.js';
import { OBJECT_META } from '../../src/schema/schema.js';
import { builtins, check } from '../support/check.js';
import { crd, hook, objectOf, service, text, widget } from '../support/samples.js';

const widgets = (field) => crd({ v1: objectOf({ [field]: text }) });
const kindWith = (field) => openCrd(defineCrd(widgets(field)), builtins);
const caching = (cached, reread?) => ({ lookup: (type) => builtins.lookup(type) ?? cached, reread });
const flawed = service({ someFake: 1 });

t.test('only a hook that this operation runs can deny', async (t) => {
  const levels = async (operation) =>
    (
      await check(
        ['pre-install', 'post-upgrade', 'test', 'pre-delete, post-rollback'].map((events) =>
          hook(flawed, events),
        ),
        { operation },
      )
    ).map((line) => line.split(' ')[0]);
  t.strictSame(await levels('install'), ['error', 'warning', 'warning', 'warning']);
  t.strictSame(await levels('upgrade'), ['warning', 'error', 'warning', 'warning']);
});

t.test('findings under status and on aggregated APIs warn', async (t) => {
  t.strictSame(await check([{ ...service(), status: { someFake: 1 } }]), [
    'warning status.someFake: undeclared field (only a warning, since status is not for a manifest to set)',
  ]);
  const catalogue = { kinds: [], components: { ...builtins.lookup({ group: '', kind: 'Pod' }).components } };
  const schema = objectOf(
    { apiVersion: text, kind: text, metadata: { allOf: [{ $ref: `#/components/schemas/${OBJECT_META}` }] } },
    { 'x-kubernetes-group-version-kind': [{ group: 'example.com', version: 'v1', kind: 'Widget' }] },
  );
  addOpenApi(
    catalogue,
    { components: { schemas: { 'com.example.v1.Widget': schema } } },
    'example.com',
    'v1',
  );
  const schemas = caching(openCatalogue(catalogue).get('example.com/Widget'));
  t.strictSame(await check([widget({})], { schemas }), [
    'warning spec: undeclared field (only a warning, since an aggregated API may not go by its schema)',
  ]);
});

t.test("a CRD beside a resource overrides the cluster's, wherever it stands", async (t) => {
  const schemas = caching(await kindWith('old'), () => t.fail('no re-read is needed'));
  t.strictSame(await check([widget({ old: 'a', fresh: 'a' }), widgets('fresh')], { schemas }), [
    'error spec.old: undeclared field',
  ]);
});

t.test('where a hook may write a CRD, findings on its kind warn', async (t) => {
  const schemas = caching(await kindWith('old'));
  const rbac = (kind, more) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind,
    metadata: { name: 'upgrader' },
    ...more,
  });
  const role = (rule) =>
    rbac('ClusterRole', {
      rules: [
        {
          apiGroups: ['apiextensions.k8s.io'],
          resources: ['customresourcedefinitions'],
          verbs: ['patch'],
          ...rule,
        },
      ],
    });
  const binding = (name) =>
    hook(
      rbac('ClusterRoleBinding', {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
      }),
      'pre-install',
    );
  const levels = async (...documents) =>
    (await check([...documents, widget({ fresh: 'a' }), flawed], { schemas }))
      .map((line) => line.split(' ')[0])
      .join();

  t.equal(await levels(hook(role(), 'pre-install')), 'warning,error');
  t.equal(
    await levels(hook(role({ resourceNames: ['widgets.example.com'] }), 'pre-install')),
    'warning,error',
  );
  t.equal(await levels(role(), binding('upgrader')), 'warning,error');
  t.equal(await levels(binding('cluster-admin')), 'warning,error');
  t.equal(await levels(hook(role({ resourceNames: ['others.example.com'] }), 'pre-install')), 'error,error');
  t.equal(await levels(hook(role({ verbs: ['get'] }), 'pre-install')), 'error,error');
  t.equal(await levels(hook(role(), 'post-install')), 'error,error');
  t.equal(await levels(role()), 'error,error');
});

t.test('a denial or a miss rests on a re-read, made once for each kind', async (t) => {
  const [old, fresh] = [await kindWith('old'), await kindWith('fresh')];
  let reads = 0;
  const reread = async () => ++reads && fresh;
  t.strictSame(await check([widget({ old: 'a' })], { schemas: caching(old, reread) }), []);
  t.equal(reads, 0);
  t.strictSame(
    await check([widget({ fresh: 'a' }), widget({ fresh: 'b' }, 'v1', 'Widget', 'two')], {
      schemas: caching(old, reread),
    }),
    [],
  );
  t.equal(reads, 1);
  t.strictSame(await check([widget({ old: 'a' })], { schemas: caching(undefined, reread) }), [
    'error spec.old: undeclared field',
  ]);
});

t.test('what cannot be checked says why, and quotes no foreign error', async (t) => {
  const failing = (error) => caching(undefined, () => Promise.reject(error));
  t.strictSame(await check([widget({})], { schemas: failing(new UnavailableError('no answer')) }), [
    'unchecked (unavailable): no answer',
  ]);
  t.match(
    (await check([widget({})], { schemas: failing(new TypeError('hunter2')) })).join('\n'),
    /^unchecked \(internal\): internal error \(TypeError[\w .]*\)$/,
  );
  const rendered = (apiVersion, kind) =>
    `# Source: web/templates/a.yaml\n${JSON.stringify({ apiVersion, kind, metadata: { name: 'a' } })}`;
  t.strictSame(
    await check([
      widget({}),
      rendered('batch/v1beta1', 'CronJob'),
      rendered('extensions/v1beta1', 'Ingress'),
      rendered('apps/v2', 'Deployment'),
    ]),
    [
      'unchecked (no-schema): no schema for this kind in example.com/v1',
      'unchecked (no-schema): batch/v1beta1 was removed by Kubernetes 1.25; use batch/v1',
      'unchecked (no-schema): extensions/v1beta1 was removed by Kubernetes 1.22; use networking.k8s.io/v1',
      'unchecked (no-schema): apps/v2 is not served; this kind has v1',
    ],
  );
  t.strictSame(await check([crd({}), widget({})]), [
    'error spec.versions: required field is missing',
    'unchecked (unavailable): its CRD is broken: it has no spec.versions',
  ]);
});

t.test(
  "what only the chart's crds/ allows draws a warning, since Helm leaves an installed CRD alone",
  async (t) => {
    const schemas = caching(await kindWith('old'));
    const from = (folder) => `# Source: web/${folder}/crd.yaml\n${JSON.stringify(widgets('fresh'))}`;
    t.strictSame(await check([from('crds'), widget({ fresh: 'a' })], { schemas }), [
      "warning spec.fresh: undeclared field; the chart's crds/ declares it, but Helm never upgrades a CRD; apply the chart's CRDs to the cluster first (only a warning, since some clients upgrade the CRDs in crds/)",
    ]);
    for (const folder of ['templates', 'templates/crds', 'charts/crds/templates'])
      t.strictSame(await check([from(folder), widget({ fresh: 'a' })], { schemas }), [], folder);
    t.match(await check([from('templates/crds'), from('templates/crds')]), ['the object is given twice']);
    t.strictSame(await check([from('crds'), widget({ fresh: 'a' })]), [], 'no cluster has the CRD yet');
  },
);
