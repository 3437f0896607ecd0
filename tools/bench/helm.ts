import type { ControlPlane } from '../cluster/control-plane.js';
import { registerWebhook, removeWebhook, type Server } from '../cluster/fieldgate.js';
import { succeed } from '../cluster/processes.js';
import { corpusPath } from '../corpus.js';
import { benchPath } from './inputs.js';
import { expect, figure, median, row, time } from './measure.js';
import { startLive } from './webhook.js';

export async function benchHelm(cluster: ControlPlane): Promise<void> {
  const server = await startLive(cluster);
  const release = ['bench', benchPath('charts', 'prometheus'), '--no-hooks', '--namespace=upgrades'];
  await succeed(cluster.helm(['install', ...release, '--create-namespace']));
  await registerWebhook(cluster, server);
  const { stderr } = await cluster.helm([
    'upgrade',
    ...release,
    '--set=server.persistentVolume.accessModes={ReadWriteMany}',
  ]);
  expect(
    stderr.includes('immutable field'),
    `an upgrade that only a read of the live object shows to be wrong: ${stderr}`,
  );
  await withAndWithout(cluster, server, 'helm upgrade of prometheus, with the reads of live objects', () =>
    succeed(cluster.helm(['upgrade', ...release, '--history-max=3'])),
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
  for (let round = 0; round < 4; round++) {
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
