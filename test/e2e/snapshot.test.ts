import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startControlPlane } from '../../tools/cluster/control-plane.js';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { succeed } from '../../tools/cluster/processes.js';
import { corpusPath, installCorpusCrds, installCrds } from '../../tools/corpus.js';
import { needsCluster, needsCorpusCluster } from '../support/needs.js';
import { crd, deployment, objectOf, service, stream, text, widget } from '../support/samples.js';

const mutator = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'MutatingWebhookConfiguration',
  metadata: { name: 'mender' },
  webhooks: [
    {
      name: 'mender.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: 'https://127.0.0.1:1' },
      rules: [{ apiGroups: [''], apiVersions: ['*'], operations: ['CREATE'], resources: ['services'] }],
    },
  ],
};

const named = (apiVersion, kind, fields) => ({ apiVersion, kind, metadata: { name: 'web' }, ...fields });
const pointsOf = ({ stdout }) => {
  const { findings, unchecked } = JSON.parse(stdout);
  return [
    ...findings.map(({ level, kind, rule, path }) => `${level} ${rule} ${kind} ${path}`),
    ...unchecked.map(({ kind, reason }) => `unchecked ${kind}: ${reason}`),
  ];
};

t.test("a cluster's schemas, live and in a snapshot", await needsCluster(), async (t) => {
  const cluster = await startControlPlane(undefined, [
    '--feature-gates=MatchLabelKeysInPodTopologySpread=false',
  ]);
  t.teardown(() => cluster.stop());
  await installCrds(cluster, [crd({ v1: objectOf({ colour: text }) })]);
  await succeed(cluster.kubectl(['create', '--filename=-'], JSON.stringify(mutator)));
  const admin = `--kubeconfig=${cluster.kubeconfig}`;
  const check = (manifests, ...args) =>
    fieldgate(['check', '-', '--output=json', ...args], { input: stream(...manifests) });
  const takeSnapshot = async () => {
    const file = join(cluster.folder, 'cluster.schemas');
    writeFileSync(file, await succeed(fieldgate(['schemas', admin])));
    return `--schemas=${file}`;
  };

  await t.test('a snapshot gives the verdict of its CRDs, gates and mutators', async (t) => {
    const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', labelSelector: {} };
    const manifests = [
      widget({ color: 'red' }),
      deployment({}, { topologySpreadConstraints: [{ ...spread, matchLabelKeys: ['tier'] }] }),
      service({ type: 'clusterip' }),
      widget({}, 'v1', 'Gadget'),
    ];
    const offline = await check(manifests, await takeSnapshot());
    t.strictSame(pointsOf(offline), [
      'error undeclared-field Widget spec.color',
      'warning gated-field Deployment spec.template.spec.topologySpreadConstraints[0].matchLabelKeys',
      'warning invalid-value Service spec.type',
      'unchecked Gadget: no schema for this kind in example.com/v1',
    ]);
    const live = await check(manifests, admin);
    t.strictSame([offline.code, offline.stdout], [live.code, live.stdout]);
  });

  await t.test('the same cluster gives the same snapshot', async (t) => {
    t.equal(await succeed(fieldgate(['schemas', admin])), await succeed(fieldgate(['schemas', admin])));
  });

  await t.test('a user with no rights', async (t) => {
    await succeed(cluster.kubectl(['create', 'serviceaccount', 'guest']));
    const token = (await succeed(cluster.kubectl(['create', 'token', 'guest']))).trim();
    const guest = `--kubeconfig=${cluster.writeKubeconfig(token)}`;
    const manifests = [
      named('networking.k8s.io/v1', 'Ingress', {
        spec: { defaultBackend: { resource: { kind: 'Bucket', name: 'web' } }, rule: [{}] },
      }),
      named('rbac.authorization.k8s.io/v1', 'Role', { rule: [{}] }),
      widget({}),
    ];
    t.strictSame(
      pointsOf(await check(manifests, guest)),
      [
        'error undeclared-field Ingress spec.rule',
        'error undeclared-field Role rule',
        'unchecked Widget: its schema cannot be read: the API server answered 403 Forbidden',
      ],
      'loses only the custom kinds',
    );

    const { code, stdout, stderr } = await fieldgate(['schemas', guest]);
    t.strictSame(
      [code, stdout, stderr.split('\n').slice(1)],
      [2, '', ['fieldgate: the CRDs cannot be listed: the API server answered 403 Forbidden', '']],
      'gets no snapshot that lacks them',
    );
  });

  const isLong = process.env.FIELDGATE_LONG ? needsCorpusCluster : { skip: 'FIELDGATE_LONG is not set' };
  await t.test('the corpus gets the same findings from both', isLong, async (t) => {
    await installCorpusCrds(cluster);
    const on = async (source) =>
      JSON.parse(
        (await fieldgate(['check', corpusPath('rendered'), corpusPath('resources'), '--output=json', source]))
          .stdout,
      );
    const offline = await on(await takeSnapshot());
    t.ok(offline.findings.length > 0);
    t.strictSame(offline, await on(admin));
    t.comment(JSON.stringify(offline.summary));
  });
});
