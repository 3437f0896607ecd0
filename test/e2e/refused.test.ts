import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import Fastify from 'fastify';
import t from 'tap';
import { readDocuments } from '../../src/manifest/documents.js';
import { startServer } from '../../tools/cluster/fieldgate.js';
import { succeed, until } from '../../tools/cluster/processes.js';
import { corpusFiles, corpusPath, installCorpusCrds, installCrds, manifestsIn } from '../../tools/corpus.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { clusterFor, protect } from '../support/cluster.js';
import { HELMS, inParallel, installChart, releaseIn } from '../support/deploys.js';
import { needsCluster, needsCorpusCluster } from '../support/needs.js';
import { deployment, stream } from '../support/samples.js';

const needs = await needsCluster(...HELMS.map((version) => `helm ${version}`));
const read = (file) => readFileSync(file, 'utf8');

t.test(
  'what would leave a failed release is denied with nothing applied',
  { ...needs, ...needsCorpusCluster },
  async (t) => {
    const folder = corpusPath('..', 'cases', 'refused');
    const files = readdirSync(folder).map((name) => `${folder}/${name}`);
    const cluster = await clusterFor(t);
    const crds = manifestsIn([
      ...files.filter((file) => file.endsWith('.crd.yaml')),
      corpusPath('crds', 'gateway-api.yaml'),
    ]);
    await installCrds(
      cluster,
      crds.map(({ object }) => object).filter(({ kind }) => kind === 'CustomResourceDefinition'),
    );
    await installChart(t, cluster);

    const cases = files.filter((file) => !/\.(crd|before)\.yaml$/.test(file));
    for (const version of HELMS) {
      const outcomes = await inParallel(cases, async (file, index) => {
        const release = await releaseIn(cluster, `case-${version[0]}-${index}`, version);
        const before = file.replace(/yaml$/, 'before.yaml');
        if (existsSync(before)) await succeed(release.helm([read(before)]));
        return [basename(file, '.yaml'), await release.outcomeOf([read(file)])];
      });
      t.strictSame(Object.fromEntries(outcomes.filter(([, outcome]) => outcome !== 'denied')), {
        'api-that-cannot-exist': 'stopped by Helm',
        'no-name': 'stopped by Helm',
        [version === '4.2' ? 'two-objects-one-name' : 'null-under-server-side-apply']: 'passes',
      });
    }
  },
);

// Nothing here serves webhooks and aggregated APIs, or runs a hook to its end.
const isServable = ({ type, object }) =>
  !/WebhookConfiguration$|^APIService$/.test(type.kind) &&
  !(object.metadata?.annotations?.['helm.sh/hook'] && /^(Job|Pod)$/.test(type.kind));

t.test(
  'the rendered charts of the corpus install and upgrade',
  { ...needs, ...needsCorpusCluster },
  async (t) => {
    const cluster = await clusterFor(t);
    await installCorpusCrds(cluster);
    await installChart(t, cluster);
    const files = corpusFiles('rendered').filter(
      (_, index) => process.env.FIELDGATE_LONG || index % 12 === 0,
    );
    const outcomes = await inParallel(files, async (file, index) => {
      const release = await releaseIn(cluster, `corpus-${index}`, HELMS[index % 2]);
      const objects = [...readDocuments(read(file))]
        .filter(
          (document) =>
            document.status === 'manifest' &&
            isServable(document) &&
            document.type.kind !== 'CustomResourceDefinition',
        )
        .map(({ object, type }) => {
          // Renders of one chart would fight over their cluster-scoped objects.
          const name = object.metadata.name + (/^Cluster|Class$/.test(type.kind) ? `-${index}` : '');
          return { ...object, metadata: { ...object.metadata, name, namespace: undefined } };
        });
      // As a file of the chart, a manifest is not taken for a template again.
      const options = {
        files: { 'all.yaml': objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('') },
        flags: ['--take-ownership'],
      };
      const deploy = () => release.outcomeOf(['{{ .Files.Get "all.yaml" }}'], options);
      const installed = await deploy();
      return [basename(file), installed === 'passes' ? await deploy() : installed];
    });
    t.comment(JSON.stringify(outcomes.filter(([, outcome]) => outcome !== 'passes')));
    t.comment(
      `${outcomes.filter(([, outcome]) => outcome === 'passes').length} of ${files.length} install and upgrade`,
    );
    // A chart with an undeclared field installs without fieldgate, and is meant to be denied.
    const flawed = new Set(
      read(corpusPath('expected.tsv'))
        .split('\n')
        .filter((row) => row.split('\t')[5])
        .map((row) => basename(row.split('\t')[0])),
    );
    t.strictSame(
      outcomes.filter(([name, outcome]) => outcome.startsWith('denied ') && !flawed.has(name)),
      [],
    );
    t.ok(outcomes.filter(([, outcome]) => outcome === 'passes').length > files.length / 2);
  },
);

t.test('a mutating webhook that mends a value lets the release install, and is named', needs, async (t) => {
  const cluster = await clusterFor(t);
  const server = await protect(t, cluster);
  const mender = Fastify({ https: { cert: read(server.certFile), key: read(server.keyFile) } });
  const patch = [
    { op: 'replace', path: '/spec/template/spec/containers/0/imagePullPolicy', value: 'Always' },
  ];
  mender.post('/', ({ body: { apiVersion, kind, request } }) => ({
    apiVersion,
    kind,
    response: { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) },
  }));
  t.teardown(() => mender.close());
  const clientConfig = {
    url: await mender.listen({ host: '127.0.0.1', port: 0 }),
    caBundle: btoa(server.ca),
  };
  const rules = [
    { apiGroups: ['apps'], apiVersions: ['*'], resources: ['deployments'], operations: ['CREATE', 'UPDATE'] },
  ];
  const flawed = deployment({ imagePullPolicy: 'always' });
  t.equal(await (await releaseIn(cluster, 'unmended', '3.19')).outcomeOf([flawed]), 'denied');

  await succeed(
    cluster.send(['create'], {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: 'policies' },
      webhooks: [
        {
          name: 'pull.example.com',
          clientConfig,
          rules,
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
        },
      ],
    }),
  );
  await until(
    'the mutator',
    async () => (await cluster.send(['create', '--dry-run=server'], flawed)).code === 0,
  );
  for (const version of HELMS) {
    const release = await releaseIn(cluster, `mended-${version[0]}`, version);
    t.match(await release.helm([flawed]), {
      code: 0,
      stderr: '(only a warning, since the mutator pull.example.com may mend it)',
    });
    t.equal(
      await release.outcomeOf([deployment({ resources: { limits: { memory: '1GB' } } })]),
      'denied',
      'decoding comes first',
    );
  }

  const config = `${cluster.chart({ 'config.yaml': 'ignoreMutators: [policies]' })}/config.yaml`;
  const ignoring = await startServer(cluster.folder, [
    `--kubeconfig=${cluster.kubeconfig}`,
    `--config=${config}`,
  ]);
  t.teardown(() => ignoring.stop());
  const review = reviewOf(recordOf(releaseOf(stream(flawed))));
  t.strictSame(
    [(await server.review(review)).allowed, (await ignoring.review(review)).allowed],
    [true, false],
  );
});
