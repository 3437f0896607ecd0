import type { ControlPlane } from '../cluster/control-plane.js';
import { memoryMib, startServer, type Server } from '../cluster/fieldgate.js';
import { freePort } from '../cluster/processes.js';
import { corpusFiles, manifestsIn } from '../corpus.js';
import { reviewOf } from '../releases.js';
import { expect, figure, loadWith, median, row, time, type Load } from './measure.js';
import { allows, startBareRoute, startOpa } from './peers.js';
import { deploymentReviews, releaseReview, rendered, withLastApplied } from './workloads.js';

const ROUNDS = 3;
const SECONDS = 5;

/** As the chart runs it: live schemas, and metrics on. */
export async function startLive(cluster: ControlPlane): Promise<Server> {
  return startServer(cluster.folder, [
    `--kubeconfig=${cluster.kubeconfig}`,
    `--metrics-port=${await freePort()}`,
  ]);
}

export async function benchWebhook(cluster: ControlPlane): Promise<void> {
  const [sound, flawed] = [
    await deploymentReviews(cluster),
    await deploymentReviews(cluster, { spec: { template: { spec: { containers: [{ limits: {} }] } } } }),
  ];
  const started = performance.now();
  const server = await startLive(cluster);
  row('Start to ready, 169 CRDs', `${figure(performance.now() - started)} ms`);
  await firstRequests(server);

  const [checking, allowing, bare] = [
    await startOpa(cluster.folder, server, true),
    await startOpa(cluster.folder, server, false),
    await startBareRoute(server),
  ];
  const own = `${server.url}/validate?timeout=5s`;
  const urls = [own, checking.url, allowing.url, bare.url];
  for (const url of urls) {
    const checks = url === own || url === checking.url;
    for (const review of sound)
      expect((await allows(url, server.ca, review)) === true, `${url} denies a sound review`);
    const verdicts = await Promise.all(flawed.map((review) => allows(url, server.ca, review)));
    expect(
      verdicts.every((allowed) => allowed === !checks),
      `${url} on a flawed review`,
    );
  }

  const load = loadWith(cluster.folder, sound);
  // One replica is one thread, while OPA uses every core. The chart installs two.
  const second = await startLive(cluster);
  const targets = [...urls.map((url) => [url]), [own, own.replace(server.url, second.url)]];
  const samples = targets.map((): Load[] => []);
  for (const target of targets) await load(2, ...target);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, target] of targets.entries()) samples[index]?.push(await load(SECONDS, ...target));
  }
  await Promise.all([checking, allowing, bare, second].map((peer) => peer.stop()));
  const [ours, ...theirs] = samples.map((loads) => ({
    perSecond: median(loads.map(({ perSecond }) => perSecond)),
    p99Ms: median(loads.map(({ p99Ms }) => p99Ms)),
  })) as [Load, ...Load[]];
  const describe = ({ perSecond, p99Ms }: Load): string => `${figure(perSecond)}/s, p99 ${figure(p99Ms)} ms`;
  const compare = (one: Load, other: Load): string[] => [
    describe(one),
    describe(other),
    `${figure(one.perSecond / other.perSecond)}x the throughput, ${figure(one.p99Ms / other.p99Ms)}x the p99`,
  ];
  for (const [index, peer] of ['OPA, same check', 'OPA, allowing all', 'a bare Fastify route'].entries()) {
    row(`Reviews of ${sound.length} Deployments, beside ${peer}`, ...compare(ours, theirs[index] as Load));
  }
  row('The same on two replicas, beside OPA, same check', ...compare(theirs[3] as Load, theirs[0] as Load));
  row('Resident memory after that load', `${figure(memoryMib(server))} MiB`);

  const release = releaseReview(rendered('kube-prometheus-stack'));
  const disturbed = load(SECONDS * ROUNDS, own);
  const end = performance.now() + SECONDS * ROUNDS * 1000;
  while (performance.now() < end)
    expect(!(await server.post(release)).text.includes('warnings'), 'the release');
  row('The same during kube-prometheus-stack releases, beside itself', ...compare(await disturbed, ours));
  row('Resident memory at its peak', `${figure(memoryMib(server, 'VmHWM'))} MiB`);
  await server.stop();
}

async function firstRequests(server: Server): Promise<void> {
  const manifests = manifestsIn([...corpusFiles('resources'), ...corpusFiles('rendered')]);
  const times: number[] = [];
  for (const { object } of new Map(manifests.map((manifest) => [manifest.type.kind, manifest])).values()) {
    const review = reviewOf(withLastApplied(object, 'first'));
    times.push(await time(() => server.review(review)));
  }
  row(
    `First request for each of ${times.length} kinds`,
    `${figure(median(times))} ms, at most ${figure(Math.max(...times))} ms`,
  );
}
