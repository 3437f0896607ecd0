import t from 'tap';
import { advance, bundleOf, fromFiles, toFiles } from '../../src/tls/authorities.js';
import { createAuthority } from '../../src/tls/certificates.js';

const YEAR = 365 * 86_400_000;
const current = await createAuthority();
const at = (more) => ({ now: Date.now(), rotationRequested: false, publishedForMs: 0, ...more });

t.test(
  'an ageing CA is replaced by one that was published first, and is trusted for a while after',
  async (t) => {
    t.equal(await advance({ current }, at({ now: Date.now() + 3 * YEAR, publishedForMs: YEAR })), undefined);
    const announced = await advance({ current }, at({ now: Date.now() + 4.1 * YEAR }));
    t.strictSame(announced.current, current);
    t.equal(bundleOf(announced), current.cert + announced.next.cert);
    t.equal(await advance(announced, at({ publishedForMs: 1000 })), undefined);

    const switched = await advance(announced, at({ publishedForMs: 60_000 }));
    t.strictSame(switched, { current: announced.next, previous: current.cert });
    t.equal(await advance(switched, at({ publishedForMs: 60_000 })), undefined);
    t.strictSame(await advance(switched, at({ publishedForMs: 3_600_000 })), { current: announced.next });
  },
);

t.test("the Secret's keys are a stored format", async (t) => {
  const next = await createAuthority();
  const files = {
    'ca.crt': current.cert,
    'ca.key': current.key,
    'next.crt': next.cert,
    'next.key': next.key,
    'previous.crt': next.cert,
  };
  t.strictSame(toFiles(fromFiles((name) => files[name])), files);
  t.equal(
    fromFiles((name) => ({ ...files, 'ca.key': next.key })[name]),
    undefined,
    'a key that does not match counts as wiped',
  );
});
