import { setImmediate as tick } from 'node:timers/promises';
import t from 'tap';
import { clusterView, reviewViews } from '../../src/cluster/view.js';
import { fakeApi } from '../support/fake-api.js';

const deployment = {
  group: 'apps',
  version: 'v1',
  kind: 'Deployment',
  plural: 'deployments',
  namespace: 'shop',
  name: 'web',
  isCustom: false,
  hasStatus: true,
};
const widget = { ...deployment, group: 'example.com', kind: 'Widget', plural: 'widgets', isCustom: true };
const settled = (promise) => promise.catch(({ message }) => message);

t.test(
  'an object is read through its status only where it has one, and through whichever is allowed',
  async (t) => {
    const fake = await fakeApi(t);
    const { stored } = clusterView(fake.api);
    const tried = async (address) => {
      await settled(stored(address));
      return fake.requests.splice(0).map(({ path }) => path.split('/shop/')[1]);
    };
    fake.serve('/apis/apps/v1/namespaces/shop/deployments/web', { kind: 'Deployment' });
    t.strictSame([await stored(deployment), await stored(widget)], [{ kind: 'Deployment' }, undefined]);
    fake.requests.length = 0;
    fake.intercept(() => ({ status: 403 }));
    t.strictSame(await tried(deployment), ['deployments/web', 'deployments/web/status']);
    t.strictSame(await tried(widget), ['widgets/web/status', 'widgets/web']);
    t.strictSame(await tried({ ...widget, hasStatus: false }), ['widgets/web']);
    await t.rejects(stored(widget), { status: 403 }, 'what may not be read is not absent');
  },
);

t.test('no name in a manifest or its CRD leads to another path, and no Secret is read', async (t) => {
  const fake = await fakeApi(t);
  const { stored, namespaceLabels } = clusterView(fake.api);
  for (const name of ['', '.', '..', 'a/../b']) {
    const answers = [
      stored({ ...deployment, name }),
      stored({ ...deployment, namespace: name }),
      namespaceLabels(name),
    ];
    t.strictSame(await Promise.all(answers), [undefined, undefined, undefined]);
  }
  for (const odd of [
    { group: '', kind: 'Secret' },
    { group: '..' },
    { version: '../../api/v1' },
    { plural: 'a?b' },
  ])
    t.equal(await settled(stored({ ...widget, ...odd })), 'fieldgate does not read it');
  t.strictSame(fake.requests, []);
});

t.test('a review of access is a yes, a no or unknown', async (t) => {
  const fake = await fakeApi(t);
  const access = {
    user: 'me',
    uid: '1',
    groups: ['a'],
    extra: { b: ['c'] },
    resourceAttributes: { verb: 'get' },
  };
  const answerTo = (status) => {
    fake.serve('/apis/authorization.k8s.io/v1/subjectaccessreviews', { status });
    return settled(clusterView(fake.api).isAllowed(access));
  };
  const unknown = 'the API server could not work out the rights';
  t.equal(await answerTo({ allowed: true, evaluationError: 'a role is missing' }), true);
  t.equal(await answerTo({ allowed: false }), false);
  t.equal(await answerTo({ allowed: false, evaluationError: 'a role is missing' }), unknown);
  t.equal(await answerTo({}), unknown);
  t.strictSame(JSON.parse(fake.requests[0].body).spec, access);
});

/** Views of a cluster that answers only when it is told to. */
function slowCluster() {
  const [sent, pending] = [[], []];
  const find = (path, { signal }) =>
    new Promise((resolve, reject) => {
      sent.push(path.split('/')[5]);
      pending.push(resolve);
      signal.addEventListener('abort', () => reject(new Error('cut off')));
    });
  const open = reviewViews({ find });
  return {
    sent,
    answerAll: () => pending.splice(0).forEach((resolve) => resolve({})),
    review: (namespace, objects, ended = new AbortController()) => {
      const { stored } = open(namespace, ended.signal);
      return Promise.all(
        Array.from({ length: objects }, () => settled(stored({ ...deployment, namespace }))),
      );
    },
  };
}

t.test("one namespace's reads leave room for another's, and all together are bounded", async (t) => {
  const { sent, review, answerAll } = slowCluster();
  const count = (namespace) => sent.filter((other) => other === namespace).length;
  for (let index = 0; index < 10; index++) void review('busy', 1000);
  void review('other', 1);
  await tick();
  t.strictSame([count('busy'), count('other')], [32, 1]);
  for (let index = 0; index < 10; index++) void review('busier', 1000);
  void review('last', 1);
  await tick();
  t.strictSame([sent.length, count('last')], [64, 0]);
  answerAll();
  await tick();
  t.equal(count('last'), 1, 'it waits for one round, not for 20,000 reads');
});

t.test('the questions of a review that has ended are not sent, and free their places', async (t) => {
  const { sent, review } = slowCluster();
  const alive = setInterval(() => undefined, 1000);
  t.teardown(() => clearInterval(alive));
  const ended = new AbortController();
  const answers = Promise.all([review('shop', 1000, ended), review('shop', 1000, ended)]);
  await tick();
  void review('shop', 1);
  ended.abort();
  t.strictSame(new Set((await answers).flat()), new Set(['cut off', 'the review has ended']));
  await tick();
  t.equal(sent.length, 32 + 1);
});

t.test('reviews share a list of mutators, but none that is older than they are', async (t) => {
  const fake = await fakeApi(t);
  const path = '/apis/admissionregistration.k8s.io';
  fake.serve(path, {});
  fake.serve(`${path}/v1/mutatingwebhookconfigurations`, {});
  const open = reviewViews(fake.api);
  const ask = () => open('shop', new AbortController().signal).mutators();
  const lists = () => fake.requests.filter((request) => request.path === path).length;
  await Promise.all([ask(), ask(), ask()]);
  t.equal(lists(), 1);
  await ask();
  t.equal(lists(), 2);
});
