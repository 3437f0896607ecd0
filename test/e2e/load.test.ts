import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import pLimit from 'p-limit';
import t from 'tap';
import { BAD_RECORDS } from '../../tools/bad-records.js';
import { CHART, chartKubeconfig, startServer } from '../../tools/cluster/fieldgate.js';
import { succeed, until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { clusterFor } from '../support/cluster.js';
import { fakeApi } from '../support/fake-api.js';
import { needsCluster } from '../support/needs.js';
import { deployment, stream, withMetadata } from '../support/samples.js';

// At full size, these two need a machine that has nothing else to do.
const [LARGE, BURST] = process.env.FIELDGATE_LONG ? [1000, 100] : [200, 20];
const { webhook } = load(readFileSync(`${CHART}/values.yaml`, 'utf8'));
const TIMEOUT = `?timeout=${webhook.releaseTimeoutSeconds}s`;
const TYPO = 'imagePullPolice: undeclared field';
const FROZEN = 'spec.selector';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const sound = (index) => withMetadata(deployment(), { name: `web-${index}` });
const misspelt = (index) => withMetadata(deployment({ imagePullPolice: 'Always' }), { name: `web-${index}` });
const reselected = (index) => {
  const object = structuredClone(sound(index));
  object.spec.selector = { matchLabels: { app: 'other' } };
  object.spec.template.metadata.labels = { app: 'other' };
  return object;
};

t.test("under load, with the chart's rights and timeout", await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);
  const create = async (path, object) => {
    const { status, text } = await cluster.api('POST', `${path}?fieldManager=helm`, object);
    if (status !== 201) throw new Error(text);
  };
  const install = async (namespace, count) => {
    await create('/api/v1/namespaces', { metadata: { name: namespace } });
    const owned = {
      labels: { 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': namespace },
    };
    await pLimit(8).map(times(count, sound), (object) =>
      create(`/apis/apps/v1/namespaces/${namespace}/deployments`, withMetadata(object, owned)),
    );
  };
  const teams = times(30, (index) => `team-${index}`);
  await Promise.all([
    install('large', LARGE),
    install('small', 11),
    ...teams.map((team) => install(team, 1)),
  ]);

  // A deployer with few rights takes the most reviews of access.
  const userInfo = { username: 'deployer', groups: ['system:authenticated'] };
  for (const command of [
    'create clusterrole deployer --verb=create,patch --resource=deployments',
    'create clusterrolebinding deployer --clusterrole=deployer --user=deployer',
  ])
    await succeed(cluster.kubectl(command.split(' ')));
  const kubeconfig = await chartKubeconfig(cluster);
  const front = await fakeApi(t, { before: { kubeconfig, port: cluster.port } });
  const serve = (file) => startServer(cluster.folder, [`--kubeconfig=${file}`]);
  const [direct, behindFront] = await Promise.all([serve(kubeconfig), serve(front.kubeconfig)]);
  t.teardown(() => Promise.all([direct.stop(), behindFront.stop()]));
  t.afterEach(() => front.intercept());

  const answerTo = async (record, server = behindFront) => {
    const byHelm = withMetadata(record, { managedFields: [{ manager: 'Helm' }] });
    const { response } = (await server.post(reviewOf(byHelm, { userInfo, dryRun: true }), TIMEOUT)).json;
    if (response.allowed) return `allowed ${response.warnings?.[0] ?? ''}`.trim();
    return [TYPO, FROZEN].find((it) => response.status.message.includes(it)) ?? response.status.message;
  };
  const upgrade = (namespace, objects, server?) =>
    answerTo(
      recordOf(releaseOf(stream(...objects), { namespace, info: { status: 'pending-upgrade' } })),
      server,
    );
  const all = async (answers) => [...new Set(await Promise.all(answers))];
  const delay = (ms, paths) =>
    front.intercept(({ path }) => (paths.test(path) ? sleep(ms, undefined, { ref: false }) : undefined));

  t.test(`a changed selector after ${LARGE - 1} sound Deployments is denied`, async (t) => {
    t.equal(await upgrade('large', [...times(LARGE - 1, sound), reselected(LARGE - 1)], direct), FROZEN);
  });

  t.test(`${BURST} upgrades of 11 objects at once, each with a mistake, are denied`, async (t) => {
    t.strictSame(
      await all(times(BURST, () => upgrade('small', [...times(10, sound), misspelt(10)], direct))),
      [TYPO],
    );
    t.strictSame(
      await all(times(BURST, () => upgrade('small', [...times(10, sound), reselected(10)], direct))),
      [FROZEN],
    );
  });

  t.test("a namespace whose large upgrades wait for their reads hides no other's mistakes", async (t) => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    front.intercept(({ path }) => (path.includes('/large/deployments/') ? held : undefined));
    front.requests.length = 0;
    const large = times(3, () => upgrade('large', times(LARGE * 0.4, sound)));
    await until('its reads', () => front.requests.some(({ path }) => path.includes('/large/deployments/')));
    t.strictSame(await all(teams.map((team) => upgrade(team, [misspelt(0)]))), [TYPO]);
    t.strictSame(await all(teams.map((team) => upgrade(team, [reselected(0)]))), [FROZEN]);
    release();
    t.match(await all(large), [/^allowed/]);
  });

  t.test('when reads of Deployments take 2 s, 30 mistakes at once are denied', async (t) => {
    delay(2000, /deployments/);
    const answers = [misspelt, reselected].map((flawed) =>
      all(teams.map((team) => upgrade(team, [flawed(0)]))),
    );
    t.strictSame(await Promise.all(answers), [[TYPO], [FROZEN]]);
  });

  t.test('a typo is denied though no read is ever answered', async (t) => {
    front.intercept(() => 'silence');
    t.strictSame(await all(teams.map((team) => upgrade(team, [misspelt(0)]))), [TYPO]);
  });

  t.test('a review outlasts a slow record on the worker where it waits', async (t) => {
    const slow = ['a', 'b', 'c', 'd'].map(BAD_RECORDS['a million documents'][0]);
    delay(500, /deployments/);
    front.requests.length = 0;
    const waiting = upgrade('small', [reselected(0)]);
    await until('its read', () => front.requests.some(({ path }) => path.includes('/deployments/')));
    const flood = all(slow.map((record) => answerTo(record)));
    t.equal(await waiting, FROZEN);
    await flood;
  });
});
