// Real Helm deploys each case under the chart's own rights. Where fieldgate denies, Helm without it is the oracle.
import { load } from 'js-yaml';
import t from 'tap';
import { mutateNewJobs, startMutator } from '../support/case-mutator.js';
import { casesIn, completeJobs, prepareCase } from '../support/cases.js';
import { clusterFor } from '../support/cluster.js';
import { HELMS, inParallel, installChart, releaseIn } from '../support/deploys.js';
import { needsCluster, needsCorpusCluster } from '../support/needs.js';

const FORCE = 'only a warning, since --force gets past it';
const FOLDED = 'only a warning, since the merge with the stored object may mend it';
const ONE_PORT = 'lost in the merge; a client-side patch tells these entries apart by port alone';

// For each case, its outcome and a piece of each line that fieldgate says. A pair is for Helm 3 and Helm 4.
const EXPECTED = {
  'adopted-twice': [
    ['passes', 'adopts an object'],
    ['passes', 'given twice'],
  ],
  'claim-class-null': ['denied', 'spec.storageClassName: immutable field'],
  'claim-templates-removed': ['denied', 'spec.volumeClaimTemplates: immutable field'],
  'conflict-replicas': [
    ['passes'],
    ['missed', 'spec.replicas: server-side apply will conflict with the manager "kubectl-patch"'],
  ],
  'crd-job-with-plain-rbac': ['passes', 'a hook may change the CRD first'],
  'early-hook-meets-old-crd': ['passes'],
  'empty-pull-secret': [['missed', FORCE], ['passes']],
  'env-value-to-reference': [
    ['missed', FORCE],
    ['denied', 'valueFrom'],
  ],
  'external-ips-emptied': ['passes', FOLDED],
  'hook-deletes-binding': ['passes'],
  'hook-in-own-namespace': ['passes'],
  'job-default-stays': [['passes'], ['passes']],
  'lost-cluster-ip': ['passes', 'the Service stays headless'],
  'lost-service-account': ['passes', 'the pods keep the account that they had'],
  'lost-target-port': [['passes', ONE_PORT, ONE_PORT], ['passes']],
  'lost-udp-port': [['passes', ONE_PORT], ['passes']],
  'mount-twice': [
    ['passes', FOLDED, 'by mountPath alone'],
    ['denied', 'duplicate entry'],
  ],
  'own-mutator': ['passes', 'may mend it'],
  'ratchet-across-versions': ['passes', 'the stored object may hold it already'],
  'selector-after-migration': ['denied', 'spec.selector.matchLabels.app: immutable field'],
  'selector-label-removed': ['denied', 'spec.selector.matchLabels: immutable field'],
  'to-recreate': [['passes'], ['denied', 'type Recreate takes no rollingUpdate']],
  'upgrade-duplicate-volume': [
    ['passes', FOLDED, FOLDED],
    ['denied', 'duplicate entry', 'duplicate entry'],
  ],
  'volume-removed': ['denied', 'volumeMounts[0].name'],

  'atomic-map-keeps-key': [['passes'], ['denied', 'nodeSelector: immutable field']],
  'crd-default-stays': ['passes', FOLDED],
  'custom-mended-by-hand': [
    ['passes', 'only what differs from the last manifest'],
    ['denied', 'spec.mode: invalid value'],
  ],
  'deployer-gains-right': ['passes', 'an earlier object of the release may grant the right'],
  'hook-exists-already': ['passes'],
  'hook-uses-own-class': ['passes'],
  'kept-claim-reinstalled': [['passes', 'it depends on what the last manifest had'], ['stopped before']],
  'no-status-is-not-absent': ['passes', 'the stored object may hold it already'],
  'node-port-handed-on': ['passes'],
  'policy-spares-unchanged': [['passes'], ['missed']],
  'unchanged-needs-no-right': [
    ['passes', 'it depends on the stored object'],
    ['denied', 'may not patch', 'may not patch'],
  ],

  'deployer-may-not-create': [
    ['denied', 'may not create'],
    ['denied', 'may not patch'],
  ],
};

const needs = {
  ...(await needsCluster(...HELMS.map((version) => `helm ${version}`))),
  ...needsCorpusCluster,
};

t.test('each case of a merge, an order or a right ends as it should', needs, async (t) => {
  const cluster = await clusterFor(t);
  await installChart(t, cluster);
  const clientConfig = await startMutator(t);
  const cases = ['upgrades', 'must-pass', 'cluster'].flatMap(casesIn).filter(({ name }) => name in EXPECTED);
  t.equal(cases.length, Object.keys(EXPECTED).length);

  const play = async (given, release) => {
    const manifest = given.manifest
      .replace('{url: "https://127.0.0.1:9443/"}', JSON.stringify(clientConfig))
      .replace('30777', `3077${release.version[0]}`);
    const before = given.before?.replace('30777', `3077${release.version[0]}`);
    if (given.name === 'atomic-map-keeps-key')
      await mutateNewJobs(cluster, release, clientConfig, load(before));
    const prepared = await prepareCase(cluster, release, { ...given, manifest, before }).catch(
      () => undefined,
    );
    if (prepared === undefined) return { outcome: 'stopped before', said: [] };
    const upgradeCrd = async () => {
      if (given.name !== 'crd-job-with-plain-rbac') return;
      const crd = given.crd.replaceAll('job.example.com', `job.${release.namespace}.example.com`);
      await cluster.define(load(crd.replace('size: {type: string}', '$&, tier: {type: string}')));
    };
    const deploy = release.deploy(prepared.documents, prepared.options);
    return manifest.includes('kind: Job')
      ? completeJobs(cluster, release.namespace, deploy, upgradeCrd)
      : deploy;
  };
  for (const [side, version] of HELMS.entries()) {
    const results = await inParallel(cases, async (given, index) =>
      play(given, await releaseIn(cluster, `case-${version[0]}-${index}`, version)),
    );
    for (const [index, { outcome, said }] of results.entries()) {
      const both = EXPECTED[cases[index].name];
      const expected = Array.isArray(both[0]) ? both[side] : both;
      const pieces = said.map((line, at) => (line.includes(expected[at + 1]) ? expected[at + 1] : line));
      t.strictSame([outcome, ...pieces], expected, `Helm ${version}: ${cases[index].name}`);
    }
  }
});
