import t from 'tap';
import { ANSWER_MS, QUIET_MS, Watch } from '../../src/client/watch.js';
import { until } from '../../tools/cluster/processes.js';
import { fakeApi } from '../support/fake-api.js';

const thing = (name, colour = 'red') => ({ metadata: { name }, colour });

async function watchThings(t, quietMs) {
  const fake = await fakeApi(t);
  const things = fake.collection('/things', [thing('a'), thing('b'), thing('c')]);
  const options = { resource: 'things', path: '/things', pageSize: 2, keep: ({ colour }) => colour };
  const watch = new Watch({ ...fake.connection, quietMs }, options);
  await watch.synced;
  const seen = async (name) => {
    await until(`thing ${name}`, () => watch.items.has(name));
    return Object.fromEntries(watch.items);
  };
  const verbs = () => fake.requests.map(({ query }) => (query.watch ? 'watch' : 'list'));
  return { fake, things, watch, seen, verbs };
}

t.test('it lists once, and then follows every change over one request', async (t) => {
  const { fake, things, seen, verbs } = await watchThings(t);
  things.put(thing('a', 'blue'));
  things.remove('b');
  things.put(thing('d'));
  t.strictSame(await seen('d'), { a: 'blue', c: 'red', d: 'red' });
  t.strictSame(verbs(), ['list', 'list', 'watch']);
  t.ok(fake.requests[2].query.timeoutSeconds * 1000 > QUIET_MS, 'the server does not end it sooner');
});

t.test('a watch that is cut goes on where it was', async (t) => {
  const { things, seen, verbs } = await watchThings(t);
  things.cut();
  things.put(thing('d'));
  t.strictSame(await seen('d'), { a: 'red', b: 'red', c: 'red', d: 'red' });
  t.strictSame(verbs(), ['list', 'list', 'watch', 'watch']);
});

t.test('a watch that has gone silent is replaced, and misses nothing', async (t) => {
  const { things, watch, seen, verbs } = await watchThings(t, 100);
  things.silence();
  things.remove('a');
  things.put(thing('d'));
  t.strictSame(await seen('d'), { b: 'red', c: 'red', d: 'red' });
  t.equal(watch.healthy, true);
  t.equal(verbs().lastIndexOf('list'), 1);
});

t.test('a watch that has expired lists again', async (t) => {
  const { things, seen } = await watchThings(t, 100);
  things.silence();
  things.remove('a');
  things.put(thing('d'));
  things.compact();
  t.strictSame(await seen('d'), { b: 'red', c: 'red', d: 'red' });
});

for (const [story, refusal] of [
  ['refuses it', { status: 403 }],
  ['stays silent', 'silence'],
]) {
  t.test(`it counts as lost while the server ${story}`, async (t) => {
    const { fake, things, watch, seen } = await watchThings(t, 100);
    fake.intercept(() => refusal);
    await until('the loss', () => !watch.healthy);
    things.put(thing('d'));
    fake.intercept();
    t.strictSame(await seen('d'), { a: 'red', b: 'red', c: 'red', d: 'red' });
    t.equal(watch.healthy, true);
  });
}

t.test('silence is noticed within the 90 seconds that the docs promise', async (t) => {
  t.ok(QUIET_MS + ANSWER_MS < 90_000);
});
