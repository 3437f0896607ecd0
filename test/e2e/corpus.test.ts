import { existsSync, readFileSync } from 'node:fs';
import { basename, relative } from 'node:path';
import t from 'tap';
import { readDocuments } from '../../src/manifest/documents.js';
import { losesFieldsAfterAdmission } from '../../src/schema/after-admission.js';
import { defineCrd } from '../../src/schema/crd.js';
import { CHART, fieldgate, startServer, tryFlawedObject } from '../../tools/cluster/fieldgate.js';
import { succeed, until } from '../../tools/cluster/processes.js';
import { CORPUS, corpusFiles, corpusPath, installCorpusCrds, manifestsIn } from '../../tools/corpus.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { clusterFor } from '../support/cluster.js';
import { needsCluster, needsCorpus, needsCorpusCluster } from '../support/needs.js';
import { runDeployment } from '../support/node.js';

const casePath = (name) => corpusPath('..', 'cases', name);
const needsCases =
  CORPUS && existsSync(casePath('')) ? {} : { skip: 'there is no cases folder beside FIELDGATE_CORPUS' };
const FLUX_CRD = 'flux-v1.0.1-helmrelease-crd.yaml';
const needs = await needsCluster();

const expectedRows = () =>
  readFileSync(corpusPath('expected.tsv'), 'utf8')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => {
      const [file, document, kind, name, server, undeclared = ''] = line.split('\t');
      return {
        file,
        document: Number(document),
        kind,
        name,
        server,
        paths: undeclared.split(' ').filter(Boolean),
      };
    });
// The others are charts that a HelmRelease names, which the corpus does not hold.
const isOfObject = ({ kind, reason }) => kind !== null || !/chart/.test(reason);
const checkAsJson = async (...args) =>
  JSON.parse((await fieldgate(['check', '--output=json', ...args])).stdout);

t.test('check on the whole corpus agrees with what the API server answered', needsCorpus, async (t) => {
  const { findings, unchecked } = await checkAsJson(corpusPath());
  const rows = expectedRows();
  const documentOf = ({ file, line }) => {
    const starts = [...readDocuments(readFileSync(file, 'utf8'))].map(({ place }) => place.line);
    return `${relative(corpusPath(), file)} ${starts.filter((start) => start <= line).length}`;
  };
  const located = (rule) =>
    findings.filter((finding) => finding.rule === rule).map((f) => `${documentOf(f)} ${f.path}`);
  const mistyped = located('wrong-type');
  const expected = rows.flatMap(({ file, document, paths }) =>
    paths.map((path) => `${file} ${document} ${path}`),
  );
  t.strictSame(
    located('undeclared-field').sort(),
    expected.filter((path) => !mistyped.some((parent) => path.startsWith(`${parent}.`))).sort(),
  );

  const flawed = new Set(
    rows
      .filter(({ server, paths }) => server === 'rejected' || paths.length > 0)
      .map((row) => `${row.file} ${row.document}`),
  );
  t.strictSame(
    findings.filter((finding) => finding.level === 'error' && !flawed.has(documentOf(finding))),
    [],
  );
  t.strictSame(
    unchecked.filter(isOfObject).map(documentOf),
    rows.filter(({ server }) => server === 'not-served').map((row) => `${row.file} ${row.document}`),
  );
  t.comment(
    `${manifestsIn(corpusFiles('crds')).filter(({ object }) => losesFieldsAfterAdmission(defineCrd(object))).length} kinds lose fields late`,
  );
});

t.test('every expectation in the cases holds, and nothing else is found', needsCases, async (t) => {
  const hints = [];
  for (const [name, crds] of [
    ['mistakes.yaml', corpusPath('crds')],
    ['allowed.yaml', corpusPath('crds')],
    ['lost-on-storage.yaml', casePath(FLUX_CRD)],
  ]) {
    const { findings, unchecked } = await checkAsJson(casePath(name), `--crds=${crds}`);
    const expected = [...readFileSync(casePath(name), 'utf8').matchAll(/^# expect: (\S+ \S+)$/gm)].map(
      ([, line]) => line,
    );
    // The server stores the key `on` as "true".
    if (name === 'allowed.yaml') expected.push('garbled-value metadata.annotations.true');
    t.strictSame(findings.map(({ rule, path }) => `${rule} ${path}`).sort(), expected.sort(), name);
    t.strictSame(unchecked.filter(isOfObject), []);
    hints.push(...findings.map(({ hint }) => hint));
  }
  const names = [
    'securityGroupSelectorTerms',
    'namespace',
    'backoffLimit',
    'metricRelabelings',
    'valuesFiles',
  ];
  const places = [
    'under "resources"',
    'one level up',
    'containers[].securityContext',
    'autoscaling/v2 declares',
    'v2beta1 and helm.toolkit.fluxcd.io/v2beta2',
  ];
  for (const hint of [...names.map((name) => `did you mean "${name}"?`), ...places])
    t.match(hints.join('\n'), hint);
});

t.test(
  'by live schemas, a rendered chart is denied only for an API that is gone',
  { ...needs, ...needsCorpusCluster },
  async (t) => {
    const cluster = await clusterFor(t);
    await installCorpusCrds(cluster);
    const server = await startServer(cluster.folder, [`--kubeconfig=${cluster.kubeconfig}`]);
    t.teardown(() => server.stop());
    await cluster.namespace('istio-system');
    const [denied, unchecked] = [[], []];
    for (const file of corpusFiles('rendered')) {
      const { status, warnings = [] } = await server.review(
        reviewOf(recordOf(releaseOf(readFileSync(file, 'utf8')))),
      );
      const errors = (status?.message ?? '').matchAll(/: (\S+ \S+)\n {4}(.*)/g);
      for (const [, object, error] of errors)
        denied.push(`${basename(file)} ${object}${/ was removed by /.test(error) ? '' : error}`);
      unchecked.push(...warnings.filter((line) => line.includes('not checked')));
    }
    t.strictSame(unchecked, []);
    const notServed = expectedRows().filter(
      ({ file, server: answer }) => file.startsWith('rendered/') && answer === 'not-served',
    );
    t.strictSame(
      denied.sort(),
      notServed.map(({ file, kind, name }) => `${basename(file)} ${kind} ${name}`).sort(),
    );
  },
);

t.test("Flux's upgrade from v2beta2 to v2", { ...needs, ...needsCases }, async (t) => {
  const cluster = await clusterFor(t);
  const [{ object: upgraded }] = manifestsIn([casePath(FLUX_CRD)]);
  const [losing, , keeping] = manifestsIn([casePath('lost-on-storage.yaml')]).map(({ object }) => object);
  const named = (name) => ({ ...losing, metadata: { name } });
  const versions = upgraded.spec.versions
    .filter(({ name }) => name !== 'v2')
    .map((version) => ({ ...version, storage: version.name === 'v2beta2' }));
  await cluster.define({ ...upgraded, spec: { ...upgraded.spec, versions } });
  for (const object of [named('stored'), keeping]) await succeed(cluster.send(['create'], object));
  await succeed(
    cluster.helm(['install', 'held', cluster.chart({ 'templates/release.yaml': named('held') })], '3.19'),
  );

  const scan = await fieldgate([
    'scan',
    `--kubeconfig=${cluster.kubeconfig}`,
    `--crds=${casePath(FLUX_CRD)}`,
    '--output=json',
  ]);
  t.strictSame(
    JSON.parse(scan.stdout).findings.map(({ name, path }) => `${name} ${path}`),
    ['held', 'held', 'stored'].map((name) => `${name} spec.chart.spec.valuesFile`),
  );

  await succeed(cluster.helm(['install', 'fieldgate', CHART, await cluster.namespace('fieldgate')]));
  await runDeployment(t, cluster);
  await until('a denial', async () => (await tryFlawedObject(cluster)) === 'denied');
  await cluster.define(upgraded);
  await until('the rule', async () => (await cluster.send(['create', '--dry-run=server'], losing)).code);
  const lost = { code: 1, stderr: 'spec.chart.spec.valuesFile: lost on storage' };
  t.match(await cluster.send(['create'], losing), lost);
  t.match(await cluster.send(['apply', '--server-side'], losing), lost);

  const stored = 'helmreleases.v2beta2.helm.toolkit.fluxcd.io/stored';
  t.equal(
    (await cluster.kubectl(['patch', stored, '--type=merge', '--patch={"spec":{"interval":"1m"}}'])).code,
    0,
  );
  t.equal((await cluster.kubectl(['delete', stored])).code, 0);
  await succeed(
    cluster.helm(
      [
        'upgrade',
        'held',
        cluster.chart({ 'templates/release.yaml': { ...keeping, metadata: { name: 'held' } } }),
      ],
      '3.19',
    ),
  );
  t.equal((await cluster.helm(['rollback', 'held', '1'], '3.19')).code, 0);
});
