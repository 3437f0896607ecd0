// The API server is the oracle for the table of gated fields.
import t from 'tap';
import { connect } from '../../src/client/api.js';
import { collectionPath } from '../../src/client/discovery.js';
import { clusterSchemas } from '../../src/cluster/live-schemas.js';
import { toManifest } from '../../src/manifest/manifest.js';
import { formatPath } from '../../src/manifest/path.js';
import { findingsOf } from '../../src/pipeline/verdict.js';
import { showFinding } from '../../src/report/phrases.js';
import { defaultServer } from '../../src/schema/bundled.js';
import { GATED_FIELDS } from '../../src/schema/gated-fields.js';
import { DEFAULT_KUBE_VERSION } from '../../src/schema/kube-versions.js';
import { startControlPlane } from '../../tools/cluster/control-plane.js';
import { succeed } from '../../tools/cluster/processes.js';
import { writeChart } from '../../tools/releases.js';
import { verdictsOn } from '../support/check.js';
import { protect } from '../support/cluster.js';
import { GATED_SAMPLES } from '../support/gated-samples.js';
import { needsCluster } from '../support/needs.js';
import { deployment } from '../support/samples.js';

const version = process.env.FIELDGATE_KUBE_VERSION ?? DEFAULT_KUBE_VERSION;
const needs = await needsCluster();

const leavesOf = (value, path = []) =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, child]) =>
        leavesOf(child, [...path, Array.isArray(value) ? Number(key) : key]),
      )
    : [`${formatPath(path)}=${value}`];

/** What a server does with each sample whose fields it knows, and what fieldgate says. */
async function trySamples(cluster) {
  await succeed(cluster.kubectl(['label', 'namespace/default', 'resource.kubernetes.io/admin-access=true']));
  const schemas = await clusterSchemas(connect(cluster.kubeconfig, 30_000));
  const trials = [];
  const components = {};
  for (const sample of GATED_SAMPLES) {
    const { type } = toManifest(sample);
    const kind = await schemas.lookup(type);
    if (!kind?.versions.some(({ name }) => name === type.version)) continue;
    Object.assign(components, kind.components);
    const path = collectionPath({ ...type, plural: kind.plural }, kind.namespaced ? 'default' : undefined);
    const { status, json } = await cluster.api('POST', `${path}?dryRun=All&fieldValidation=Strict`, sample);
    if (status === 400) continue;
    const findings = (await verdictsOn([sample], { schemas })).flatMap(findingsOf);
    const gated = findings.filter(({ fault }) => fault.type === 'gated');
    const paths = gated.map((finding) => showFinding(finding).path);
    const stored = new Set(leavesOf(json));
    trials.push({
      sample,
      accepted: status === 201,
      lost: leavesOf(sample).filter((leaf) => !stored.has(leaf)),
      foreseen: leavesOf(sample).filter((leaf) => paths.some((path) => leaf.startsWith(path))),
      errors: findings.filter(({ level }) => level === 'error').map(showFinding),
      gates: gated.map(({ fault }) => fault.gate),
    });
  }
  const { gates } = (await schemas.lookup({ group: '', version: 'v1', kind: 'Pod' })).server;
  return { trials, components, off: Object.keys(gates).filter((gate) => !gates[gate]) };
}

async function tryWith(gates) {
  const states = gates.map((gate) => gate.join('='));
  // Some gates keep the server from starting without their API.
  const cluster = await startControlPlane(version, [
    '--runtime-config=api/all=true',
    `--feature-gates=${states}`,
  ]);
  return trySamples(cluster).finally(() => cluster.stop());
}

const disagreements = (trials) =>
  trials.filter(
    ({ accepted, lost, foreseen, errors }) => accepted && (`${lost}` !== `${foreseen}` || errors.length > 0),
  );

t.test('feature gates, against a real API server', needs, async (t) => {
  const offByDefault = Object.entries(defaultServer(version).gates).filter(([, isOn]) => !isOn);
  const on = await tryWith(offByDefault.map(([gate]) => [gate, true]));
  t.strictSame(on.off, []);
  t.strictSame(disagreements(on.trials), [], 'with every gate on, nothing is lost or reported');

  const byDefault = await tryWith([]);
  t.strictSame(
    byDefault.off,
    offByDefault.map(([gate]) => gate),
    'the bundled defaults are right',
  );
  t.strictSame(disagreements(byDefault.trials), [], 'by default, just what is lost is reported');

  const cluster = await startControlPlane(version, ['--feature-gates=AllBeta=false']);
  t.teardown(() => cluster.stop());
  const { trials, components, off } = await trySamples(cluster);
  t.strictSame(disagreements(trials), [], 'with the gates off, just what is lost is reported');

  const sound = new Set(on.trials.filter(({ accepted }) => accepted).map(({ sample }) => sample));
  const refusedInSilence = trials.filter(
    ({ sample, accepted, gates }) => sound.has(sample) && !accepted && gates.length === 0,
  );
  t.strictSame(
    // The gate also allows a value that is otherwise refused, which is no matter of this table.
    refusedInSilence.filter(
      ({ sample }) => !/"restartPolicy":"(Always|OnFailure)"/.test(JSON.stringify(sample)),
    ),
    [],
    'an object that is refused for what was dropped has a finding',
  );

  const inTable = Object.entries(GATED_FIELDS).flatMap(([component, fields]) =>
    fields
      .filter(({ field }) => new Map(components[component]?.properties).has(field))
      .map(({ gate }) => gate),
  );
  t.strictSame(
    [...new Set([...trials, ...byDefault.trials].flatMap(({ gates }) => gates))].sort(),
    off.filter((gate) => inTable.includes(gate)).sort(),
    'the samples try every gate that this server can turn off',
  );

  await t.test('Helm installs a release with a gated field, and is warned', async (t) => {
    await protect(t, cluster);
    // Unlike the cluster, the defaults of every version have this gate on.
    const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', labelSelector: {} };
    const manifest = deployment({}, { topologySpreadConstraints: [{ ...spread, matchLabelKeys: ['tier'] }] });
    const chart = writeChart(cluster.folder, { 'templates/web.yaml': manifest });
    const { code, stderr } = await cluster.helm(['install', 'shop', chart]);
    t.equal(code, 0);
    t.match(
      stderr,
      '[0].matchLabelKeys: the cluster drops this field, since its feature gate MatchLabelKeysInPodTopologySpread is off',
    );
    const { json } = await cluster.api('GET', '/apis/apps/v1/namespaces/default/deployments/web');
    t.strictSame(json.spec.template.spec.topologySpreadConstraints, [spread]);
  });

  if (!process.env.FIELDGATE_LONG) return;
  // Any two gates differ in one of these runs, so a field that is given the wrong gate shows.
  for (let bit = 1; bit <= off.length; bit *= 2) {
    const mixed = await tryWith(off.map((gate, index) => [gate, ((index + 1) & bit) > 0]));
    t.strictSame(disagreements(mixed.trials), [], `with these off: ${mixed.off}`);
  }
});
