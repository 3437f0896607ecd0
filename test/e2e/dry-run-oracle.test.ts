// The plugin speaks first, and then real Helm deploys. They have to fail alike.
import { load } from 'js-yaml';
import t from 'tap';
import { connect } from '../../src/client/api.js';
import { collectionPath } from '../../src/client/discovery.js';
import { clusterSchemas } from '../../src/cluster/live-schemas.js';
import { toManifest } from '../../src/manifest/manifest.js';
import { formatPath } from '../../src/manifest/path.js';
import { installCorpusCrds } from '../../tools/corpus.js';
import { mutateNewJobs, startMutator } from '../support/case-mutator.js';
import { casesIn, prepareCase } from '../support/cases.js';
import { HELMS, inParallel, releaseIn } from '../support/deploys.js';
import { needsCluster, needsCorpusCluster } from '../support/needs.js';
import { corpusObjects, LONG, oracleOf } from '../support/oracle.js';
import { clusterWithPlugin } from '../support/plugin.js';
import { randomOf, SEED } from '../support/random.js';
import { changed, failedIn, helmWith, HISTORIES, releaseWith, renamed } from '../support/random-upgrades.js';

// tap writes into the options of a test that it filters out, so each test gets a copy.
const needs = LONG
  ? { ...(await needsCluster('helm 4.2')), ...needsCorpusCluster }
  : { skip: 'FIELDGATE_LONG is not set' };

t.test('each case fails the plugin if it fails Helm, and only then', { ...needs }, async (t) => {
  const programs = new Map();
  const cluster = await clusterWithPlugin(t, async (namespace) => programs.get(namespace)?.());
  const cases = ['cluster', 'upgrades', 'must-pass', 'refused']
    .flatMap(casesIn)
    .filter(({ name }) => new RegExp(process.env.FIELDGATE_CASE ?? '').test(name));
  const clientConfig = await startMutator(t);
  const runs = HELMS.flatMap((version) => cases.map((given) => ({ given, version })));

  await inParallel(
    runs,
    async ({ given, version }, index) => {
      const namespace = `case-${index}`;
      await cluster.namespace(namespace);
      const release = await releaseIn(cluster, namespace, version);
      const own = (text) =>
        text
          ?.replaceAll('30777', String(30000 + index))
          .replace('{url: "https://127.0.0.1:9443/"}', JSON.stringify(clientConfig))
          .replace(/(?<=^apiVersion: |group: |name: (badges|stores)\.)example\.com/gm, 'cases.example.com');
      const parts = Object.fromEntries(
        ['manifest', 'crd', 'before', 'live'].map((part) => [part, own(given[part])]),
      );
      if (given.name === 'atomic-map-keeps-key')
        await mutateNewJobs(cluster, release, clientConfig, load(given.before));
      const title = `Helm ${version}: ${given.name}`;
      const prepared = await prepareCase(cluster, release, { ...given, ...parts }).catch((error) => {
        t.comment(`${title} stops before its last deploy: ${error.message.slice(0, 200)}`);
      });
      if (prepared === undefined) return;
      if (given.name === 'crd-job-with-plain-rbac') {
        const crd = given.crd.replaceAll('job.example.com', `job.${namespace}.example.com`);
        programs.set(namespace, () =>
          cluster.define(load(crd.replace('size: {type: string}', '$&, tier: {type: string}'))),
        );
      }
      const { documents, options } = prepared;
      const plugin = await (
        await releaseIn(cluster.throughPlugin, namespace, version)
      ).helm(documents, options);
      const real = await release.helm(documents, options);
      const said = plugin.stdout === '' ? plugin.stderr : JSON.stringify(JSON.parse(plugin.stdout));
      t.equal(plugin.code, real.code, title, { said, helm: real.stderr });
      if (said.includes('never-to-be-shown')) t.fail(`${title} shows a value`);
    },
    2,
  );
  cluster.audit(t);
});

t.test(`random upgrades, seed ${SEED}`, { ...needs }, async (t) => {
  const [RELEASES, OBJECTS] = [Number(process.env.FIELDGATE_RELEASES ?? 33), 20];
  const cluster = await clusterWithPlugin(t);
  await installCorpusCrds(cluster);
  // These would change the cluster for the other releases, or go by a name of a fixed form.
  const leftOut =
    /Webhook|Admission|Priority|^(APIService|CustomResourceDefinition|Namespace|ResourceQuota|LimitRange|FlowSchema|IngressClass|Pod)$/;
  const candidates = corpusObjects('rendered', 'resources').filter(({ kind }) => !leftOut.test(kind));
  const sound = await (await oracleOf(cluster)).soundAmong(candidates.map((object) => renamed(object, 'a')));
  const stateful = sound.filter(({ kind }) =>
    /^(Deployment|\w+Set|(Cron)?Job|Service|PersistentVolumeClaim)$/.test(kind),
  );
  const schemas = await clusterSchemas(connect(cluster.kubeconfig, 60_000));
  const kinds = new Map();
  for (const object of sound)
    kinds.set(object.apiVersion + object.kind, await schemas.lookup(toManifest(object).type));
  const pathOf = (object, namespace) => {
    const resource = {
      ...kinds.get(object.apiVersion + object.kind),
      version: toManifest(object).type.version,
    };
    return `${collectionPath(resource, resource.namespaced ? namespace : undefined)}/${object.metadata.name}`;
  };
  const settings = HISTORIES.flatMap((history) => HELMS.map((version) => ({ history, version }))).filter(
    ({ history, version }) => history !== 'moved' || version === '4.2',
  );

  const upgradeOne = async (_, index) => {
    const random = randomOf(SEED * 1000 + index * 10);
    const { history, version } = settings[index % settings.length];
    const objects = Array.from({ length: OBJECTS }, (_, at) =>
      renamed(random.pick(at % 2 ? sound : stateful), `r${index}-o${at}-n`),
    );
    const namespace = `random-${index}`;
    await cluster.namespace(namespace);
    const release = await releaseWith(cluster, {
      namespace,
      version,
      history,
      objects,
      pathOf,
      random,
    }).catch((error) => t.comment(`${namespace} did not install: ${error.message.slice(0, 200)}`));
    if (release === undefined) return [];
    const changes = objects.map((object) => changed(object, random));
    const next = changes.map(({ object }) => object);
    const isForced = index % 3 === 2;
    const flags = [
      ...(history === 'moved' ? ['--server-side=true'] : []),
      ...(isForced ? [version === '4.2' ? '--force-conflicts' : '--force'] : []),
    ];
    // A report tells once what several objects of a template have in common. The exemptions name each.
    const plugin = await helmWith(await releaseIn(cluster.throughPlugin, namespace, version), next, [
      ...flags,
      '--output=exemptions',
    ]);
    const real = await helmWith(release, next, ['--debug', ...flags]);
    if (plugin.stdout === '') {
      t.match(real, { code: plugin.code }, `Helm itself stops ${namespace}`, { said: plugin.stderr });
      return [];
    }
    const [errors, failed] = [load(plugin.stdout).exemptions, failedIn(real, next)];
    const failure = real.stderr.slice(real.stderr.indexOf('UPGRADE FAILED')).split(' && ');
    return changes.map(({ object: { kind, metadata }, path, how }, at) => ({
      title: `Helm ${version} ${flags.join(' ')}, ${history}: ${kind} ${metadata.name} ${formatPath(path)} ${how}`,
      said: errors
        .filter(({ name }) => name === metadata.name)
        .map(({ path, rule }) => `${path}: ${rule}`)
        .join('; '),
      fails: failed.has(next[at]),
      why: failure.find((part) => part.includes(metadata.name))?.slice(-300),
    }));
  };
  const results = (await inParallel(Array.from({ length: RELEASES }), upgradeOne, 2)).flat();
  t.comment(
    `${results.length} upgrades, of which Helm failed ${results.filter(({ fails }) => fails).length}`,
  );
  t.ok(results.length >= RELEASES * OBJECTS * 0.75, 'Helm tried most of them');
  t.strictSame(
    results.filter(({ said, fails }) => fails !== (said !== '')),
    [],
  );
  cluster.audit(t);
});
