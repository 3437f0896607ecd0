import { basename } from 'node:path';
import { stringAt, type JsonObject } from '../../src/manifest/json.js';
import type { ControlPlane } from '../cluster/control-plane.js';
import { registerWebhook, removeWebhook, type Server } from '../cluster/fieldgate.js';
import { succeed } from '../cluster/processes.js';
import { corpusPath, manifestsIn } from '../corpus.js';
import { writeChart } from '../releases.js';
import { expect, figure, median, race, row, time } from './measure.js';
import { startLive } from './webhook.js';
import { collections, releaseReview, rendered } from './workloads.js';

export async function benchHelm(cluster: ControlPlane): Promise<void> {
  const server = await startLive(cluster);
  await besideDryRuns(cluster, server);
  // The corpus holds no chart, only what charts render.
  const standIn = {
    'rendered.yaml': rendered('prometheus'),
    'templates/all.yaml': '{{ .Files.Get "rendered.yaml" }}',
  };
  const chart = process.env.FIELDGATE_BENCH_CHART;
  const upgrade = [
    'upgrade',
    '--install',
    'bench',
    chart ?? writeChart(cluster.folder, standIn),
    '--no-hooks',
    '--history-max=3',
  ];
  await withAndWithout(cluster, server, `helm upgrade of ${basename(chart ?? 'prometheus (rendered)')}`, () =>
    succeed(cluster.helm(upgrade)),
  );
  const apply = [
    'apply',
    '--dry-run=server',
    `--filename=${corpusPath('rendered', 'loki-distributed.yaml')}`,
  ];
  await withAndWithout(cluster, server, 'kubectl apply of loki-distributed', () =>
    succeed(cluster.kubectl(apply)),
  );
  await server.stop();
}

async function besideDryRuns(cluster: ControlPlane, server: Server): Promise<void> {
  const collectionOf = await collections(cluster);
  const writes = manifestsIn([corpusPath('rendered', 'kube-prometheus-stack.yaml')]).map(
    ({ object, type }) => {
      const { path, namespace } = collectionOf(type);
      return {
        path: `${path}/${stringAt(object, 'metadata', 'name') ?? ''}`,
        body: JSON.stringify({ ...object, metadata: { ...(object.metadata as JsonObject), namespace } }),
      };
    },
  );
  const dryRuns = async (): Promise<void> => {
    for (const { path, body } of writes) {
      const query = 'dryRun=All&fieldValidation=Strict&fieldManager=bench&force=true';
      const { status } = await cluster.api('PATCH', `${path}?${query}`, body, 'application/apply-patch+yaml');
      expect(status < 300, `the dry run of ${path}`);
    }
  };
  const release = releaseReview(rendered('kube-prometheus-stack'));
  const verdict = async (): Promise<void> =>
    expect((await server.post(release)).text.endsWith('"allowed":true}}'), 'the release');
  const [ours = 0, theirs = 0] = await race(7, verdict, dryRuns);
  const work = `The verdict on kube-prometheus-stack, beside ${writes.length} strict dry runs`;
  row(work, `${figure(ours)} ms`, `${figure(theirs)} ms`, `${figure(theirs / ours)}x faster`);
}

async function withAndWithout(
  cluster: ControlPlane,
  server: Server,
  work: string,
  action: () => Promise<unknown>,
): Promise<void> {
  const [guarded, bare]: [number[], number[]] = [[], []];
  const sample = async (times: number[]): Promise<void> => {
    await action();
    for (let turn = 0; turn < 3; turn++) times.push(await time(action));
  };
  for (let round = 0; round < 7; round++) {
    await registerWebhook(cluster, server);
    await sample(guarded);
    await removeWebhook(cluster);
    await sample(bare);
  }
  const [ours, theirs] = [median(guarded), median(bare)];
  row(
    `${work}, beside no webhook`,
    `${figure(ours)} ms`,
    `${figure(theirs)} ms`,
    `${figure(ours / theirs)}x the time`,
  );
}
