// Real Helm with fieldgate off is the oracle. `npm run test:long` runs many more random upgrades.
import t from 'tap';
import { valueAt } from '../../src/manifest/json.js';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { succeed } from '../../tools/cluster/processes.js';
import { clusterFor } from '../support/cluster.js';
import { HELMS, inParallel, installChart, releaseIn } from '../support/deploys.js';
import { pathsIn } from '../support/mutations.js';
import { needsCluster } from '../support/needs.js';
import { randomOf } from '../support/random.js';
import { deployment, service, stream } from '../support/samples.js';
import { binding, claim, CRDS, job, statefulSet, UPGRADES } from '../support/upgrades.js';

const RANDOM_UPGRADES = process.env.FIELDGATE_LONG ? 300 : 12;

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

const container = {
  ports: [{ name: 'http', containerPort: 80 }],
  env: [{ name: 'A', value: 'a' }],
  resources: { requests: { cpu: '500m' }, limits: { cpu: 1 } },
  volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
};
const pod = { volumes: [{ name: 'scratch', emptyDir: {} }] };
const SOUND = [
  {
    ...deployment(container, pod),
    spec: {
      ...deployment(container, pod).spec,
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1 } },
    },
  },
  statefulSet({ podManagementPolicy: 'Parallel' }),
  job({ ...container, volumeMounts: [], imagePullPolicy: 'Always' }, { backoffLimit: 1 }, { app: 'setup' }),
  service({ type: 'ClusterIP', clusterIP: 'None', ports: [{ name: 'http', port: 80, targetPort: 'http' }] }),
  claim('2Gi', { storageClassName: 'fast', volumeMode: 'Filesystem' }),
  binding('view'),
];
const VALUES = [
  '',
  null,
  'other',
  0,
  2,
  '0.5',
  '1Gi',
  '2048Mi',
  'NodePort',
  'Recreate',
  'Never',
  'Block',
  'Role',
  {},
  [],
];

function changed(original, { pick, chance }) {
  const object = structuredClone(original);
  const path = pick(pathsIn(object));
  const [parent, step] = [valueAt(object, ...path.slice(0, -1)), path.at(-1)];
  const fitting = VALUES.filter((value) => value === null || value.constructor === parent[step].constructor);
  if (chance(70)) parent[step] = pick(fitting);
  else if (Array.isArray(parent)) parent.splice(step, 1);
  else delete parent[step];
  return object;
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

    t.test(`with Helm ${version}, no random change is denied that would have deployed`, async (t) => {
      const random = randomOf();
      const upgrades = Array.from({ length: RANDOM_UPGRADES }, (_, index) => {
        const original = SOUND[index % SOUND.length];
        const meanwhile = async (release) => {
          const adopted = {
            ...original,
            metadata: { name: original.metadata.name.replace(/\{\{.*/, release.namespace) },
          };
          await succeed(cluster.send(['create', release.here], adopted));
        };
        const after = [changed(original, random)];
        return random.chance(25)
          ? { meanwhile, after, flags: ['--take-ownership'] }
          : { before: [original], after };
      });
      const outcomes = await inParallel(upgrades, async ({ before, meanwhile, after, flags }, index) => {
        const release = await releaseIn(cluster, `random-${version[0]}-${index}`, version);
        await (before ? succeed(release.helm(before)) : meanwhile(release));
        const outcome = await release.outcomeOf(after, { flags });
        if (outcome === 'missed' && process.env.FIELDGATE_LONG) t.comment(`missed: ${JSON.stringify(after)}`);
        return outcome;
      });
      const counts = ['passes', 'denied', 'missed', 'stopped by Helm'].map((name) => [
        name,
        outcomes.filter((o) => o === name).length,
      ]);
      t.comment(JSON.stringify(Object.fromEntries(counts)));
      t.strictSame(
        outcomes.filter((outcome) => outcome.startsWith('denied ')),
        [],
      );
    });
  }

  t.test("check --cluster --release finds an immutable field with the user's rights", async (t) => {
    const release = await releaseIn(cluster, 'checked', '3.19');
    await succeed(release.helm([statefulSet()]));
    const check = (...flags) =>
      fieldgate(['check', '-', `--kubeconfig=${cluster.kubeconfig}`, release.here, ...flags], {
        input: stream(statefulSet({ serviceName: 'other' })),
      });
    t.strictSame(
      (await check('--release=shop')).stdout,
      'stdin:2: error: StatefulSet web: spec.serviceName: immutable field; it differs from the stored object; keep it, or delete the object first [immutable-field]\n1 object checked: 1 error, 0 warnings\n',
    );
    t.strictSame([(await check('--release=new')).code, (await check()).code], [0, 0]);
  });
});
