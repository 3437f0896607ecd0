import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { CHART } from '../../tools/cluster/fieldgate.js';
import { succeed } from '../../tools/cluster/processes.js';
import { clusterFor } from '../support/cluster.js';
import { fakeApi } from '../support/fake-api.js';
import { needsCluster } from '../support/needs.js';
import { runDeployment } from '../support/node.js';

// Long enough for the rarest read, that of the feature gates.
const MINUTES = 21;

const needs = process.env.FIELDGATE_LONG ? await needsCluster() : { skip: 'FIELDGATE_LONG is not set' };

t.test('an idle replica makes under 5,000 requests a day', needs, async (t) => {
  const cluster = await clusterFor(t);
  const front = await fakeApi(t, { before: cluster });
  await succeed(
    cluster.helm([
      'install',
      'fieldgate',
      CHART,
      '--set=replicaCount=1',
      await cluster.namespace('fieldgate'),
    ]),
  );
  const { pods } = await runDeployment(t, { ...cluster, writeKubeconfig: () => front.kubeconfig });
  const atStart = front.requests.length;
  await sleep(MINUTES * 60_000);

  const paths = front.requests.slice(atStart).map(({ path }) => path);
  const perDay = Math.round((paths.length * 24 * 60) / MINUTES);
  for (const path of new Set(paths)) t.comment(`${paths.filter((other) => other === path).length} ${path}`);
  t.ok(perDay > 0 && perDay < 5000, `${perDay} requests a day`);
  t.strictSame(
    pods.map(({ output }) => [output.code, output.stdout.includes('the watch failed')]),
    [[null, false]],
  );
});
