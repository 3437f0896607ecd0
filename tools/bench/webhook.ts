import { memoise } from '../../src/manifest/memoise.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { chartKubeconfig, memoryMib, startServer, type Server } from '../cluster/fieldgate.js';
import { freePort } from '../cluster/processes.js';
import { corpusFiles, manifestsIn } from '../corpus.js';
import { reviewOf } from '../releases.js';
import { expect, figure, loadWith, median, row, takeTurns, time, type Load } from './measure.js';
import { startBareRoute, startOpa, verdictsOf } from './peers.js';
import {
  customCreates,
  deploymentCreates,
  deploymentUpdates,
  releaseReview,
  rendered,
  withLastApplied,
} from './workloads.js';

type Figures = Omit<Load, 'requests'>;

interface Target {
  name: string;
  url: string;
}

const ROUNDS = 3;
const SECONDS = 2;
const WARMING_SECONDS = 15;

const kubeconfigOf = memoise(chartKubeconfig);

/** As the chart runs it: with its rights, live schemas, and metrics on. */
export async function startLive(cluster: ControlPlane): Promise<Server & { readyMs: number }> {
  const flags = [`--kubeconfig=${await kubeconfigOf(cluster)}`, `--metrics-port=${await freePort()}`];
  const started = performance.now();
  return { ...(await startServer(cluster.folder, flags)), readyMs: performance.now() - started };
}

export async function benchWebhook(cluster: ControlPlane): Promise<void> {
  const creates = await deploymentCreates(cluster);
  const flawed = await deploymentCreates(cluster, {
    spec: { template: { spec: { containers: [{ limits: {} }] } } },
  });
  const [updates, custom] = [await deploymentUpdates(cluster), await customCreates(cluster)];
  const server = await startLive(cluster);
  row('Start to ready, 169 CRDs', `${figure(server.readyMs)} ms`, `${figure(memoryMib(server))} MiB`);
  await firstRequests(server);

  const own = { name: 'fieldgate', url: `${server.url}/validate?timeout=5s` };
  const checking = { ...(await startOpa(cluster.folder, server, true)), name: 'OPA, same check' };
  const allowing = { ...(await startOpa(cluster.folder, server, false)), name: 'OPA, allowing all' };
  const bare = { ...(await startBareRoute(server)), name: 'a bare Fastify route' };
  const verify = async (targets: Target[], reviews: string[], allowed: boolean): Promise<void> => {
    for (const { name, url } of targets) {
      const verdicts = await verdictsOf(url, server.ca, reviews);
      expect(
        verdicts.length > 0 && verdicts.every((verdict) => verdict === allowed),
        `the verdicts of ${name}`,
      );
    }
  };
  await verify([own, checking], flawed, false);
  await verify([allowing, bare], flawed, true);

  const contest = async (work: string, reviews: string[], ...peers: Target[]): Promise<Figures> => {
    await verify([own, ...peers], reviews, true);
    const load = loadWith(cluster.folder, reviews);
    const loads = [own, ...peers].map((target) => () => load(SECONDS, target.url));
    const [ours, ...theirs] = (await takeTurns(ROUNDS, loads)).map(mediansOf);
    for (const [index, { name }] of peers.entries())
      row(`${reviews.length} ${work}, beside ${name}`, ...compare(ours as Figures, theirs[index] as Figures));
    return ours as Figures;
  };
  // Node compiles the code of a new server as it runs.
  const { perSecond } = await loadWith(cluster.folder, updates)(WARMING_SECONDS, own.url);
  row(`Deployments updated, in the first ${WARMING_SECONDS} s of load`, `${figure(perSecond)}/s`);
  await contest('Deployments updated', updates, checking, bare);
  await contest('custom resources created', custom, allowing, bare);
  const undisturbed = await contest('Deployments created', creates, checking, allowing, bare);
  await Promise.all([checking, allowing, bare].map((peer) => peer.stop()));
  row('Resident memory after that load', `${figure(memoryMib(server))} MiB`);

  const release = releaseReview(rendered('kube-prometheus-stack'));
  const disturbed = loadWith(cluster.folder, creates)(SECONDS * ROUNDS, own.url);
  const end = performance.now() + SECONDS * ROUNDS * 1000;
  while (performance.now() < end) {
    const { text } = await server.post(release, '?timeout=15s');
    expect(!text.includes('warnings'), `the release: ${text}`);
  }
  row(
    'The same during kube-prometheus-stack releases, beside itself',
    ...compare(await disturbed, undisturbed),
  );
  row('Resident memory at its peak', `${figure(memoryMib(server, 'VmHWM'))} MiB`);
  await server.stop();
}

function mediansOf(loads: Load[]): Figures {
  return {
    perSecond: median(loads.map(({ perSecond }) => perSecond)),
    p99Ms: median(loads.map(({ p99Ms }) => p99Ms)),
  };
}

function compare(one: Figures, other: Figures): string[] {
  return [
    ...[one, other].map(({ perSecond, p99Ms }) => `${figure(perSecond)}/s, p99 ${figure(p99Ms)} ms`),
    `${figure(one.perSecond / other.perSecond)}x the throughput, ${figure(one.p99Ms / other.p99Ms)}x the p99`,
  ];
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
