import t from 'tap';
import { defineCrd, withCrds } from '../../src/schema/crd.js';
import { builtins, check } from '../support/check.js';
import { crd, objectOf, text, widget } from '../support/samples.js';

const entries = (item) => ({ type: 'array', items: objectOf(item) });
const versions = {
  v1: objectOf({
    file: text,
    mode: { ...text, default: 'fast' },
    retry: objectOf({ times: { type: 'integer', default: 3 } }, { default: {} }),
    entries: entries({ name: text, old: text }),
  }),
  v2: objectOf({ files: text, entries: entries({ name: text }) }),
};
const lost = (path) => `error ${path}: lost on storage, since the storage version v2 does not declare it`;

t.test('a field that the storage version lacks is an error, unless a webhook converts it', async (t) => {
  const object = widget({ file: 'a', mode: 'slow' });
  t.strictSame(await check([crd(versions), object]), [
    `${lost('spec.file')}; v2 has "files"`,
    lost('spec.mode'),
  ]);
  const webhook = { conversionReviewVersions: ['v1'], clientConfig: { url: 'https://127.0.0.1' } };
  const conversion = { strategy: 'Webhook', webhook };
  t.strictSame(await check([crd(versions, 'Widget', { conversion }), object]), []);
});

t.test('nulls, defaults and unchanged values are passed over', async (t) => {
  t.strictSame(await check([crd(versions), widget({ file: null, mode: 'fast', retry: { times: 3 } })]), []);
  const previous = widget({ entries: [{ old: 'a' }] });
  const schemas = await withCrds(builtins, [defineCrd(crd(versions))]);
  const origin = { type: 'object', byHelm: false, previous };
  t.strictSame(await check([widget({ entries: [{ old: 'new' }, { old: 'a' }] })], { schemas, origin }), [
    lost('spec.entries[0].old'),
  ]);
});
