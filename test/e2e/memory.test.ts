import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import t from 'tap';
import { BAD_RECORDS } from '../../tools/bad-records.js';
import { CHART, memoryMib, startServer } from '../../tools/cluster/fieldgate.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { applied, crd, objectOf, service, stream, text, widget, withMetadata } from '../support/samples.js';

const LIMIT_MIB = parseInt(load(readFileSync(`${CHART}/values.yaml`, 'utf8')).resources.limits.memory);
const FLOOD = 20;
const BURSTS = process.env.FIELDGATE_LONG ? 5 : 2;

const releaseReview = (namespace, ...documents) =>
  reviewOf(recordOf(releaseOf(stream(...documents), { namespace })));
const exhausting = (namespace) =>
  releaseReview(
    namespace,
    ...Array(50).fill(`apiVersion: example.com/v1\nkind: Widget\nspec:\n${'- a:\n'.repeat(90_000)}`),
  );

t.test('one server under every kind of bad record', async (t) => {
  const kinds = Array.from({ length: 50 }, (_, index) => `Dense${index}`);
  const fields = Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`k${index}`, text]));
  const dense = kinds.map((kind) => crd({ v1: objectOf(fields) }, kind));
  const folder = t.testdir({ 'crds.yaml': stream(crd({ v1: objectOf({ size: text }) }), ...dense) });
  const server = await startServer(folder, ['--offline', `--crds=${folder}/crds.yaml`]);
  t.teardown(() => server.stop());

  for (const [story, [make, answer]] of Object.entries(BAD_RECORDS)) {
    t.test(`${story}, ${FLOOD} at once, is refused by name while another namespace is served`, async (t) => {
      const body = JSON.stringify(reviewOf(make('hostile')));
      const send = async () => {
        const { response } = (await server.post(body, '?timeout=30s')).json;
        return response.status?.message ?? response.warnings[0];
      };
      // How many fit in the longest timeout turns on the machine, and is for the benchmark `bad-records`.
      const flood = Array.from({ length: FLOOD }, () =>
        send().then((first) => (first.includes('before the timeout') ? send() : first)),
      );
      await Promise.race(flood);
      t.equal((await server.review(releaseReview('other', service({ someFake: 1 })))).allowed, false);
      const answers = new Set(await Promise.all(flood));
      t.equal(answers.size, 1);
      t.match([...answers][0], answer);
    });
  }

  t.test('a record that exhausts its worker is refused, and the server lives', async (t) => {
    const { json } = await server.post(exhausting('hostile'), '?timeout=30s');
    t.match(json.response.status.message, 'more memory than the limit of 192 MiB');
    t.equal((await server.review(releaseReview('hostile', service({ someFake: 1 })))).allowed, false);
  });

  t.test("a flood of large objects with many mistakes hides no other namespace's", async (t) => {
    const keys = Object.fromEntries(Array.from({ length: 27_000 }, (_, index) => [`k${index}`, 1]));
    const review = (namespace, spec) =>
      reviewOf(applied(service(spec), withMetadata(service(), { namespace })));
    const body = JSON.stringify(review('hostile', keys));
    const flood = Array.from({ length: 60 }, () => server.post(body, '?timeout=30s'));
    await Promise.race(flood);
    t.equal((await server.review(review('other', { someFake: 1 }))).allowed, false);
    const headings = (await Promise.all(flood)).map(
      ({ json }) => json.response.status.message.split('\n')[0],
    );
    t.strictSame([...new Set(headings)], ['Service web: at least 1000 errors, it was not applied']);
  });

  t.test('dense CRDs of earlier releases take nothing from a later one', async (t) => {
    for (const kind of kinds) {
      const { allowed, warnings } = await server.review(
        releaseReview('dense', widget({ k1: 'a' }, 'v1', kind)),
      );
      t.strictSame([allowed, warnings], [true, undefined], kind);
    }
  });

  t.test('bursts of 4 records that exhaust a worker, and 100 of 1 MB that unpack to 27 MiB', async (t) => {
    const notes = randomBytes(500_000).toString('hex') + ' '.repeat(26 << 20);
    const secret = recordOf(releaseOf(stream(service()), { notes }));
    const hostile = JSON.stringify(exhausting('hostile'));
    const sound = Array.from({ length: 100 }, (_, index) =>
      JSON.stringify(reviewOf(withMetadata(secret, { namespace: `full-${index % 10}` }))),
    );
    for (let burst = 0; burst < BURSTS; burst++) {
      const answers = await Promise.all(
        [...Array(4).fill(hostile), ...sound].map((body) => server.post(body, '?timeout=30s')),
      );
      const isRight = ({ allowed, warnings = [] }) =>
        allowed && warnings.every((warning) => /before the timeout|too many large requests/.test(warning));
      t.strictSame(
        answers
          .slice(4)
          .map(({ json }) => json.response)
          .filter((response) => !isRight(response)),
        [],
        'each sound one passes, or says that there was too much to do',
      );
    }
  });

  t.test(
    'all of that fits under the memory limit of the chart',
    { skip: process.platform !== 'linux' },
    async (t) => {
      const peak = memoryMib(server, 'VmHWM');
      t.ok(peak < LIMIT_MIB, `${Math.round(peak)} MiB at the peak`);
    },
  );
});
