import { setImmediate as tick } from 'node:timers/promises';
import t from 'tap';
import { sharedReads } from '../../src/client/shared-reads.js';

t.test('callers share a read, but never one that began before they came', async (t) => {
  const share = sharedReads();
  let reads = 0;
  const read = (since = performance.now()) => share('key', since, async () => ++reads);
  const arrival = performance.now();
  t.strictSame(await Promise.all([read(), read()]), [1, 1]);
  await tick();
  t.equal(await read(arrival), 1);
  t.strictSame(await Promise.all([read(), tick().then(() => read())]), [2, 2]);
});

t.test('a flood of different reads is refused', async (t) => {
  const share = sharedReads();
  const results = await Promise.allSettled(
    Array.from({ length: 2000 }, (_, key) => share(String(key), 0, async () => key)),
  );
  t.strictSame(results[0], { status: 'fulfilled', value: 0 });
  t.ok(
    results.filter(({ reason }) => reason?.message === 'too many reads of the API server at once').length >
      1000,
  );
});

t.test('a result can be kept for a whole run, but never a failure', async (t) => {
  const share = sharedReads();
  const read = (result) => share('key', -Infinity, () => result);
  await t.rejects(read(Promise.reject(new Error('shed'))), { message: 'shed' });
  t.strictSame([await read('first'), await read('second')], ['first', 'first']);
});
