import { once } from 'node:events';
import { setImmediate as tick } from 'node:timers/promises';
import t from 'tap';
import { QueueFullError, TurnQueue } from '../../src/server/turn-queue.js';

const never = new AbortController().signal;
const queueOf = (slots, patienceMs = 60_000) =>
  new TurnQueue({ slots, patienceMs, maxWeightPerKey: 10, maxWeight: 10 });

t.test('keys take turns, and one borrows a slot only while no other waits', async (t) => {
  for (const [slots, expected] of [
    [1, 'a b c a b a'],
    [2, 'a a b c a b'],
  ]) {
    const queue = queueOf(slots);
    const started = [];
    let [running, most] = [0, 0];
    await Promise.all(
      [...'aaabbc'].map((key) =>
        queue.run(key, 1, never, async () => {
          most = Math.max(most, ++running);
          started.push(key);
          await tick();
          running--;
        }),
      ),
    );
    t.strictSame([started.join(' '), most], [expected, slots]);
  }
});

t.test('a borrowed slot is taken back for a key that waits, and its job runs again', async (t) => {
  const queue = queueOf(2, 1);
  const [events, end] = [[], new AbortController()];
  const endless = (name) =>
    queue.run('hog', 1, never, async (signal) => {
      events.push(name);
      if (!end.signal.aborted) await once(AbortSignal.any([signal, end.signal]), 'abort');
      signal.throwIfAborted();
      return name;
    });
  const hogs = [endless('first'), endless('second')];
  await queue.run('other', 1, never, async () => events.push('other') && end.abort());
  t.strictSame(
    [await Promise.all(hogs), events],
    [
      ['first', 'second'],
      ['first', 'second', 'other', 'second'],
    ],
  );
});

t.test('a full line refuses its own key only, and a job that is given up frees its place', async (t) => {
  const queue = new TurnQueue({ slots: 1, patienceMs: 60_000, maxWeightPerKey: 2, maxWeight: 3 });
  const impatient = new AbortController();
  const run = (key, signal = never) => queue.run(key, 1, signal, () => tick(key));
  const jobs = [run('a'), run('a', impatient.signal), run('a'), run('b'), run('c')];
  impatient.abort('gone');
  const results = (await Promise.allSettled(jobs)).map(
    ({ value, reason }) => value ?? (reason instanceof QueueFullError ? 'full' : reason),
  );
  t.strictSame(results, ['a', 'gone', 'full', 'b', 'full']);
  t.strictSame(await Promise.all([run('a'), run('a'), run('c')]), ['a', 'a', 'c']);
});
