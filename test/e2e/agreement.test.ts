// The API server is the oracle. `npm run test:long` runs many more cases.
import t from 'tap';
import { valueAt } from '../../src/manifest/json.js';
import { formatPath } from '../../src/manifest/path.js';
import { installCorpusCrds, installCrds } from '../../tools/corpus.js';
import { clusterFor } from '../support/cluster.js';
import { generate, withFewerFields } from '../support/generated-crds.js';
import { keysIn, mutate } from '../support/mutations.js';
import { needsCluster, needsCorpusCluster } from '../support/needs.js';
import { corpusObjects, inParallel, LONG, oracleOf, refusalsIn } from '../support/oracle.js';
import { randomOf } from '../support/random.js';
import { crd, deployment, service, widget } from '../support/samples.js';

const MUTANTS = LONG ? 20_000 : 1500;
const CRDS = LONG ? 500 : 40;

const isUnder = (path, parent) =>
  path === parent || path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`);

async function comparisonOn(cluster) {
  const { pathOf, create, findingsOn, soundAmong } = await oracleOf(cluster);
  const tally = { compared: 0, undeclared: 0, refusals: 0 };
  const disagreements = [];

  const compare = async (object) => {
    const findings = await findingsOn(object, false);
    if (findings === undefined) return;
    const disagree = (what, paths) =>
      paths.length > 0 && disagreements.push(`${what} ${paths}: ${JSON.stringify(object)}`);
    const pathsOf = (rule) => findings.filter((finding) => finding.rule === rule).map(({ path }) => path);

    const { status, json } = await create(object, 'dryRun=All&fieldValidation=Strict');
    // A value that cannot be decoded ends the request before any field is named.
    if ((status !== 400 && status !== 500) || json.message.includes('strict decoding error')) {
      const named = [...(json.message ?? '').matchAll(/unknown field ("(?:[^"\\]|\\.)*")/g)].map(([, path]) =>
        JSON.parse(path),
      );
      const theirs = named.map((path) => path.replace(/\[([^\]]*[^\]\d][^\]]*)\]/g, '.$1'));
      const ours = pathsOf('undeclared-field');
      // What may be a piece of a value is withheld.
      const isSame = (our, their) => {
        const shown = our.replace(/(\.{3}|\(hidden\))$/, '');
        return our === their || (shown !== our && their.startsWith(shown));
      };
      const isExplained = (their) =>
        ours.some((our) => isSame(our, their)) || pathsOf('wrong-type').some((p) => isUnder(their, p));
      disagree(
        'missed',
        theirs.filter((their) => !isExplained(their)),
      );
      disagree(
        'invented',
        ours.filter((our) => !theirs.some((their) => isSame(our, their))),
      );
      tally.compared++;
      tally.undeclared += ours.length;
    }

    const errors = refusalsIn(findings);
    if (errors.length > 0) {
      tally.refusals++;
      if ((await create(object, 'dryRun=All&fieldValidation=Ignore')).status < 300)
        disagree(
          'accepted',
          errors.map(({ path }) => path),
        );
      return;
    }
    const applyErrors = refusalsIn(await findingsOn(object, true));
    if (applyErrors.length > 0 && pathsOf('undeclared-field').length === 0) {
      const path = `${pathOf(object)}/${object.metadata.name}?dryRun=All&fieldManager=test`;
      const answer = await cluster.api('PATCH', path, object, 'application/apply-patch+yaml');
      if (answer.status < 300)
        disagree(
          'applied',
          applyErrors.map((finding) => finding.path),
        );
    }
  };

  // Stores the object, and compares what comes back with what fieldgate says is dropped.
  const compareStored = async (object) => {
    const dropped = (await findingsOn(object, false))
      .filter(({ rule }) => /undeclared|lost/.test(rule))
      .map(({ path }) => path);
    const { status, json: stored } = await create(object, 'fieldValidation=Ignore');
    if (status !== 201) return;
    tally.stored = (tally.stored ?? 0) + 1;
    for (const steps of keysIn(object).filter((path) => path[0] === 'spec')) {
      const [path, isGone] = [formatPath(steps), valueAt(stored, ...steps) === undefined];
      const isReported = dropped.some((parent) => isUnder(path, parent));
      // Nulls, defaults and empty metadata carry nothing.
      const isVoid =
        [null, 'a', ''].includes(valueAt(object, ...steps)) || steps.slice(0, -1).includes('metadata');
      if (isGone !== isReported && (isReported || !isVoid)) {
        disagreements.push(`${isGone ? 'lost' : 'kept'} ${path}: ${JSON.stringify(object)}`);
      }
    }
  };

  const report = (t) => {
    t.comment(JSON.stringify(tally));
    t.strictSame(disagreements.slice(0, 5), [], `${disagreements.length} disagreements`);
    t.ok(
      tally.undeclared > tally.compared / 10 && tally.refusals > 0,
      'the cases hold mistakes of both kinds',
    );
  };
  return { soundAmong, compare, compareStored, report };
}

async function compareMutants(t, cluster, objects, count) {
  const oracle = await comparisonOn(cluster);
  const sound = await oracle.soundAmong(objects);
  const random = randomOf();
  await inParallel(
    Array.from({ length: count }, () => mutate(random.pick(sound), random)),
    oracle.compare,
  );
  t.comment(`${count} mutants of ${sound.length} documents`);
  oracle.report(t);
}

const needs = await needsCluster();

t.test('mutants of built-in objects', needs, async (t) => {
  const container = {
    env: [{ name: 'A', value: 'a' }],
    ports: [{ name: 'http', containerPort: 80 }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    resources: { limits: { cpu: 0.5 } },
    livenessProbe: { httpGet: { port: 'http' } },
  };
  const podSpec = {
    volumes: [{ name: 'data', emptyDir: {} }],
    imagePullSecrets: [{ name: 'pull' }],
    hostAliases: [{ ip: '192.0.2.1', hostnames: ['a'] }],
    schedulingGates: [{ name: 'gate' }],
    topologySpreadConstraints: [{ topologyKey: 'zone', maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  };
  const objects = [deployment(container, podSpec), service({ ports: [{ name: 'a', port: 80 }] })];
  await compareMutants(t, await clusterFor(t), objects, MUTANTS / 2);
});

t.test('mutants of corpus documents', { ...needs, ...needsCorpusCluster }, async (t) => {
  const cluster = await clusterFor(t);
  await installCorpusCrds(cluster);
  await compareMutants(t, cluster, corpusObjects('rendered', 'resources'), MUTANTS);
});

t.test('generated CRDs', needs, async (t) => {
  const cluster = await clusterFor(t);
  const random = randomOf();
  const cases = Array.from({ length: CRDS }, (_, index) => {
    const [schema, value] = generate(random);
    const kind = `Kind${index}`;
    return {
      definition: crd({ v1: schema, v2: withFewerFields(schema, random) }, kind),
      object: widget(value, 'v1', kind),
    };
  });
  await installCrds(
    cluster,
    cases.map(({ definition }) => definition),
  );
  const oracle = await comparisonOn(cluster);
  const objects = cases.flatMap(({ object }) =>
    Array.from({ length: 20 }, (_, index) => {
      const mutant = index === 0 ? object : mutate(object, random);
      return { ...mutant, metadata: { ...mutant.metadata, name: `object-${index}` } };
    }),
  );
  await inParallel(objects, async (object) => {
    await oracle.compare(object);
    await oracle.compareStored(object);
  });
  t.comment(`${objects.length} objects of ${CRDS} CRDs`);
  oracle.report(t);
});
