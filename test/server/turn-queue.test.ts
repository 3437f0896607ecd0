import { once } from 'node:events';
import { setImmediate as tick } from 'node:timers/promises';
import t from 'tap';
import { TurnQueue } from '../../src/server/turn-queue.js';

const never = () => new AbortController().signal;
const queueOf = (slots, patienceMs = 60_000) => new TurnQueue({ slots, patienceMs });

t.test('keys take turns, and one borrows a slot only while it is alone', async (t) => {
  for (const [slots, expected] of [
    [1, 'a b c a b a'],
    [2, 'a a b c a b'],
  ]) {
    const queue = queueOf(slots);
    const started = [];
    let [running, most] = [0, 0];
    await Promise.all(
      [...'aaabbc'].map((key) =>
        queue.run(key, never(), async () => {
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

t.test('a borrowed slot is recalled for a key that waits', async (t) => {
  const queue = queueOf(2, 1);
  const end = new AbortController();
  const endless = () =>
    queue.run('hog', never(), async ({ recalled }) => {
      await Promise.race([once(recalled, 'abort'), once(end.signal, 'abort')]);
      return recalled.aborted;
    });
  const hogs = [endless(), endless()];
  await queue.run('other', never(), async () => end.abort());
  t.strictSame(await Promise.all(hogs), [false, true]);
});

t.test('a job that has left its slot holds up no other, and keeps others from borrowing', async (t) => {
  const queue = queueOf(2);
  const [started, end] = [[], new AbortController()];
  const run = (key, until, leaves) =>
    queue.run(key, never(), async ({ leave }) => {
      started.push(key);
      if (leaves) leave();
      await once(until, 'abort');
    });
  const waiting = [...'abc'].map((key) => run(key, end.signal, true));
  void run('hog', never());
  void run('hog', never());
  await tick();
  t.equal(started.join(' '), 'a b c hog');
  end.abort();
  await Promise.all(waiting);
  await tick();
  t.equal(started.join(' '), 'a b c hog hog');
});

t.test('a job that is given up while it waits never runs', async (t) => {
  const queue = queueOf(1);
  const impatient = new AbortController();
  const run = (name, signal = never()) =>
    queue.run('key', signal, () => tick(name)).catch((reason) => reason);
  const jobs = [run('a'), run('b', impatient.signal), run('c')];
  impatient.abort('gone');
  t.strictSame(await Promise.all([...jobs, run('d', impatient.signal)]), ['a', 'gone', 'c', 'gone']);
});
