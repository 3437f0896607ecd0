// Upgrades between distant versions of real charts. FIELDGATE_CHART_PAIRS names a folder with, for each PAIR, the charts
// PAIR/old and PAIR/new and their values PAIR/old.yaml and PAIR/new.yaml. A chart can make Helm look up a host, so run
// this without a network. What Helm printed and what the server stored is left in PAIR/helm-VERSION.json.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { readDocuments } from '../../src/manifest/documents.js';
import { succeed } from '../../tools/cluster/processes.js';
import { completeJobs } from '../support/cases.js';
import { clusterFor } from '../support/cluster.js';
import { HELMS, inParallel, installChart, releaseIn } from '../support/deploys.js';
import { needsCluster } from '../support/needs.js';

const PAIRS = process.env.FIELDGATE_CHART_PAIRS;
const needs = PAIRS
  ? await needsCluster(...HELMS.map((version) => `helm ${version}`))
  : { skip: 'FIELDGATE_CHART_PAIRS is not set' };
const FLAGS = ['--output=json', '--timeout=90s'];
const AN_HOUR = 3_600_000;
const SOUND_OUTCOMES = new Set(['passes', 'denied', 'denied, would drop a field', 'fails, warned']);

const isDenial = ({ stderr }) => stderr.includes('fieldgate.dev" denied');
const ranOutOfTime = ({ stderr }) => /did not answer in time|no verdict before the timeout/.test(stderr);

/** Whether fieldgate warned of each object that Helm then could not write. */
function warnedOfFailure({ stderr }) {
  const failed = stderr.matchAll(
    /cannot patch "(?<name>\S+)" with kind (?<kind>\w+)|object \S*\/(?<name>\S+) \S+, Kind=(?<kind>\w+)/g,
  );
  const warnings = [...failed].map(({ groups: { kind, name } }) => `fieldgate: ${kind} ${name}: `);
  return warnings.length > 0 && warnings.every((warning) => stderr.includes(warning));
}

// With --namespace, kubectl would refuse the objects that a chart puts in another namespace.
function storedObjects(cluster, namespace, manifest) {
  const items = [...readDocuments(manifest)]
    .filter((document) => document.status === 'manifest')
    .map(({ object: { apiVersion, kind, metadata } }) => ({
      apiVersion,
      kind,
      metadata: { name: metadata.name, namespace: metadata.namespace || namespace },
    }));
  return succeed(cluster.send(['get', '--output=json'], { apiVersion: 'v1', kind: 'List', items }));
}

/** Installs the old chart and upgrades to the new. Where fieldgate denies, Helm with fieldgate off is the oracle. */
async function upgradePair(cluster, name, version) {
  const { here, setMode } = await releaseIn(cluster, name, version);
  // Large charts take long, and need no eager polling for their hooks.
  const unhurried = { api: (...request) => sleep(500).then(() => cluster.api(...request)) };
  const runs = [];
  const helm = async (side, ...flags) => {
    const chart = join(PAIRS, name, side);
    const args = ['upgrade', '--install', name, chart, `--values=${chart}.yaml`, here, ...FLAGS, ...flags];
    const result = await completeJobs(unhurried, name, cluster.helm(args, version));
    runs.push({ side, flags, code: result.code, stderr: result.stderr });
    return result;
  };
  const hasNewRecord = async () =>
    (await cluster.api('GET', `/api/v1/namespaces/${name}/secrets/sh.helm.release.v1.${name}.v2`)).status ===
    200;
  const ends = (outcome, objects = {}) => ({ outcome, runs, ...objects });

  const install = await helm('old');
  if (install.code !== 0) return ends(isDenial(install) ? 'install denied' : 'not installed');
  const upgrade = await helm('new');
  if (!isDenial(upgrade) && ranOutOfTime(upgrade)) return ends('not checked');
  if (upgrade.code === 0) {
    const { manifest } = JSON.parse(upgrade.stdout);
    return ends('passes', { manifest, stored: await storedObjects(cluster, name, manifest) });
  }
  if (!isDenial(upgrade)) {
    if (!(await hasNewRecord())) return ends('stopped by Helm');
    return ends(warnedOfFailure(upgrade) ? 'fails, warned' : 'fails unforeseen');
  }
  if (await hasNewRecord()) return ends('denied too late');
  await setMode('off');
  for (const flags of [[], [version.startsWith('3') ? '--force' : '--force-conflicts']]) {
    const oracle = await helm('new', ...flags);
    if (isDenial(oracle)) throw new Error(`fieldgate is still on: ${oracle.stderr}`);
    if (oracle.code === 0)
      return ends(oracle.stderr.includes('unknown field') ? 'denied, would drop a field' : 'denied falsely');
  }
  return ends('denied');
}

t.setTimeout(2 * AN_HOUR);
for (const version of HELMS) {
  const name = `with Helm ${version}, no upgrade is denied falsely or fails unforeseen`;
  t.test(name, { ...needs, timeout: AN_HOUR }, async (t) => {
    const cluster = await clusterFor(t);
    // The longest that Kubernetes allows, so that a busy machine still gets its verdicts.
    await installChart(t, cluster, '--set=webhook.timeoutSeconds=30');
    const outcomes = await inParallel(readdirSync(PAIRS), async (pair) => {
      const result = await upgradePair(cluster, pair, version);
      writeFileSync(join(PAIRS, pair, `helm-${version}.json`), JSON.stringify(result, undefined, 2));
      t.comment(`${pair}: ${result.outcome}`);
      return [pair, result.outcome];
    });
    const unchecked = await cluster.metric('apiserver_admission_webhook_fail_open_count', /fieldgate/);
    t.equal(unchecked, 0, 'no deploy went unchecked');
    t.strictSame(
      outcomes.filter(([, outcome]) => !SOUND_OUTCOMES.has(outcome)),
      [],
    );
  });
}
