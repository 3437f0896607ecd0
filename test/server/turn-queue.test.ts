import { setImmediate as tick } from 'node:timers/promises';
import t from 'tap';
import { QueueFullError, TurnQueue } from '../../src/server/turn-queue.js';

const never = new AbortController().signal;

t.test('keys take turns, and one key never holds two slots', async (t) => {
  for (const [slots, expected] of [
    [1, 'a b c a b a'],
    [2, 'a b c a b a'],
  ]) {
    const queue = new TurnQueue({ slots, maxWeightPerKey: 10, maxWeight: 10 });
    const [started, running] = [[], new Set()];
    await Promise.all(
      [...'aaabbc'].map((key) =>
        queue.run(key, 1, never, async () => {
          t.ok(!running.has(key) && running.add(key).size <= slots);
          started.push(key);
          await tick();
          running.delete(key);
        }),
      ),
    );
    t.equal(started.join(' '), expected);
  }
});

t.test('a full line refuses its own key only, and a job that is given up frees its place', async (t) => {
  const queue = new TurnQueue({ slots: 1, maxWeightPerKey: 2, maxWeight: 3 });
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
