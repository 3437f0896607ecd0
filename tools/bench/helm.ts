import type { ControlPlane } from '../cluster/control-plane.js';
import { registerWebhook, removeWebhook, type Server } from '../cluster/fieldgate.js';
import { succeed } from '../cluster/processes.js';
import { corpusPath } from '../corpus.js';
import { benchPath } from './inputs.js';
import { expect, figure, median, row, time } from './measure.js';
import { startLive } from './webhook.js';

interface Work {
  name: string;
  /** Times in a round. Short work is repeated more, since its time varies more. */
  turns: number;
  run: () => Promise<unknown>;
}

const ROUNDS = 3;
const HELMS = ['3.19', '4.2'];
const CHARTS = [
  { folder: ['prometheus', 'charts', 'prometheus-node-exporter'], turns: 6, flags: [] },
  { folder: ['prometheus'], turns: 3, flags: [] },
  {
    folder: ['kube-prometheus-stack'],
    turns: 1,
    // Nothing would answer for the chart's own webhooks.
    flags: ['--set=prometheusOperator.admissionWebhooks.enabled=false,prometheusOperator.tls.enabled=false'],
  },
];

export async function benchHelm(cluster: ControlPlane): Promise<void> {
  const server = await startLive(cluster);
  const works: Work[] = [];
  for (const { folder, turns, flags } of CHARTS) {
    for (const version of HELMS) {
      const name = `bench-${works.length}`;
      const release = [name, benchPath('charts', ...folder), `--namespace=${name}`, '--no-hooks', ...flags];
      await succeed(cluster.helm(['install', ...release, '--create-namespace', '--skip-crds'], version));
      works.push({
        name: `Helm ${version} upgrades ${folder.at(-1) ?? ''}`,
        turns,
        run: () => succeed(cluster.helm(['upgrade', ...release, '--history-max=3'], version)),
      });
    }
  }
  const file = `--filename=${corpusPath('rendered', 'loki-distributed.yaml')}`;
  works.push({
    name: 'kubectl apply --dry-run=server of loki-distributed',
    turns: 2,
    run: () => succeed(cluster.kubectl(['apply', '--dry-run=server', file])),
  });

  await registerWebhook(cluster, server);
  const { stderr } = await cluster.helm([
    ...['upgrade', 'bench-2', benchPath('charts', 'prometheus'), '--namespace=bench-2', '--no-hooks'],
    '--set=server.persistentVolume.accessModes={ReadWriteMany}',
  ]);
  expect(
    stderr.includes('immutable field'),
    `an upgrade that only a read of the stored object shows to be wrong: ${stderr}`,
  );
  for (const { run } of works) await run();
  await withAndWithout(cluster, server, works);
  await server.stop();
}

async function withAndWithout(cluster: ControlPlane, server: Server, works: readonly Work[]): Promise<void> {
  const timings = works.map((work) => ({
    ...work,
    guarded: [] as number[],
    bare: [] as number[],
    waits: [] as number[],
  }));
  for (let round = 0; round < ROUNDS; round++) {
    await registerWebhook(cluster, server);
    for (const { turns, run, guarded, waits } of timings) {
      const before = await msInWebhooks(cluster);
      for (let turn = 0; turn < turns; turn++) guarded.push(await time(run));
      waits.push(((await msInWebhooks(cluster)) - before) / turns);
    }
    await removeWebhook(cluster);
    for (const { turns, run, bare } of timings)
      for (let turn = 0; turn < turns; turn++) bare.push(await time(run));
  }
  for (const { name, guarded, bare, waits } of timings) {
    const [ours, theirs, wait] = [median(guarded), median(bare), median(waits)];
    row(
      `${name}, beside no webhook`,
      `${figure(ours)} ms`,
      `${figure(theirs)} ms`,
      `${figure(ours / theirs)}x the time`,
      `${figure(wait)} ms in the webhook, or ${figure((wait / theirs) * 100)}%`,
    );
  }
}

/** How long the API server has waited for fieldgate so far, by its own count. */
async function msInWebhooks(cluster: ControlPlane): Promise<number> {
  const { text } = await cluster.api('GET', '/metrics');
  const sums = text.matchAll(
    /^apiserver_admission_webhook_admission_duration_seconds_sum\S*fieldgate\S* (.*)/gm,
  );
  return sums.reduce((ms, [, seconds]) => ms + Number(seconds) * 1000, 0);
}
