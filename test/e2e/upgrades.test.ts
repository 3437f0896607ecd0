// Real Helm with fieldgate off is the oracle.
import t from 'tap';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { succeed } from '../../tools/cluster/processes.js';
import { clusterFor } from '../support/cluster.js';
import { HELMS, inParallel, installChart, releaseIn } from '../support/deploys.js';
import { needsCluster } from '../support/needs.js';
import { stream } from '../support/samples.js';
import { CRDS, statefulSet, UPGRADES } from '../support/upgrades.js';

async function play(cluster, release, { first, before, meanwhile, during, after = before, files }) {
  const given = (part) => (typeof part === 'function' ? part(release) : part);
  await first?.(release, cluster);
  if (before) await succeed(release.helm(given(before)));
  await meanwhile?.(release, cluster);
  const [outcome] = await Promise.all([
    release.outcomeOf(given(after), { files: given(files) }),
    during?.(release, cluster),
  ]);
  return outcome;
}

t.test('deploys over what is stored', await needsCluster(...HELMS.map((v) => `helm ${v}`)), async (t) => {
  const cluster = await clusterFor(t);
  for (const definition of CRDS) await cluster.define(definition);
  await installChart(t, cluster);

  for (const version of HELMS) {
    t.test(`with Helm ${version}, each story ends as it should`, async (t) => {
      const stories = Object.entries(UPGRADES).filter(
        ([, { isNew }]) => !(isNew && process.env.FIELDGATE_KUBE_VERSION),
      );
      const outcomes = await inParallel(stories, async ([story, upgrade], index) => {
        const release = await releaseIn(cluster, `story-${version[0]}-${index}`, version);
        return `${story}: ${await play(cluster, release, upgrade)}`;
      });
      t.strictSame(
        outcomes,
        stories.map(
          ([story, { expect, helm4 = expect }]) => `${story}: ${version === '4.2' ? helm4 : expect}`,
        ),
      );
    });
  }

  t.test('scan tells of a conflict ahead of the upgrade that it will stop', async (t) => {
    const release = await releaseIn(cluster, 'scaled', '4.2');
    const objects = [statefulSet({ replicas: 1 })];
    await succeed(release.helm(objects));
    await succeed(cluster.kubectl(['scale', 'statefulset/web', '--replicas=3', release.here]));
    const { stdout } = await fieldgate([
      'scan',
      `--kubeconfig=${cluster.kubeconfig}`,
      release.here,
      '--output=json',
    ]);
    t.strictSame(
      JSON.parse(stdout).findings.map(({ level, rule, path, message }) => [level, rule, path, message]),
      [
        [
          'warning',
          'field-conflict',
          'spec.replicas',
          'server-side apply will conflict with the manager "kubectl"',
        ],
      ],
    );
    t.match(await release.helm(objects), { code: 1, stderr: 'conflict with "kubectl"' });
  });

  t.test("check --cluster --release finds an immutable field with the user's rights", async (t) => {
    const release = await releaseIn(cluster, 'checked', '3.19');
    await succeed(release.helm([statefulSet()]));
    const check = (...flags) =>
      fieldgate(['check', '-', `--kubeconfig=${cluster.kubeconfig}`, release.here, ...flags], {
        input: stream(statefulSet({ serviceName: 'other' })),
      });
    t.strictSame(
      (await check('--release=shop')).stdout,
      'stdin:2: error: StatefulSet web: spec.serviceName: immutable field; it differs from the stored object; keep it, or first run kubectl delete statefulset --cascade=orphan, which leaves its pods and claims as they are [immutable-field]\n1 object checked: 1 error, 0 warnings\n',
    );
    t.strictSame([(await check('--release=new')).code, (await check()).code], [0, 0]);
  });
});
