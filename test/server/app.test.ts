import { Readable } from 'node:stream';
import t from 'tap';
import { reviewOf } from '../../tools/releases.js';
import { appWith } from '../support/app.js';
import { applied, service, withMetadata } from '../support/samples.js';

const flawed = service({ someFake: 1 });
const { app, post } = appWith();

t.test('a body that is not an AdmissionReview gets 400', async (t) => {
  const review = reviewOf(service());
  const bodies = [
    '',
    '{',
    'null',
    '[]',
    '{}',
    JSON.stringify({ ...review, apiVersion: 'admission.k8s.io/v1beta1' }),
    JSON.stringify({ ...review, request: { ...review.request, uid: 1 } }),
  ];
  for (const body of bodies)
    t.match(await post(body), { statusCode: 400, body: 'not an AdmissionReview v1' }, body.slice(0, 40));
  t.equal((await post('text', 'text/plain')).statusCode, 400);
  t.match(await post(' '.repeat(9 << 20)), { statusCode: 413, body: 'over the limit of 8 MiB' });
});

t.test('a body of no stated length is read, up to the limit', async (t) => {
  const review = JSON.stringify(reviewOf(applied(flawed)));
  const inChunks = (...chunks) => post(Readable.from(chunks.map((chunk) => Buffer.from(chunk))));
  t.match((await inChunks(review.slice(0, 99), review.slice(99))).json().response, { allowed: false });
  t.match(await inChunks(...Array(9).fill(' '.repeat(1 << 20))), { statusCode: 413 });
});

t.test('it is live before it is ready', async (t) => {
  t.strictSame(
    [(await app.inject('/livez')).statusCode, (await app.inject('/readyz')).statusCode],
    [200, 503],
  );
});

t.test('a review whose body is cut off gets 400, wherever the cut is', async (t) => {
  const managedFields = [{ manager: 'kubectl', fieldsV1: { 'f:spec': {} } }];
  const body = JSON.stringify(reviewOf(withMetadata(applied(service()), { managedFields })));
  const statuses = new Set();
  for (let length = 0; length < body.length; length++)
    statuses.add((await post(body.slice(0, length))).statusCode);
  t.strictSame([...statuses, (await post(body)).statusCode], [400, 200]);
});

t.test('a review saved with a byte order mark is read', async (t) => {
  const body = `\uFEFF${JSON.stringify(reviewOf(applied(flawed, service())))}`;
  t.equal((await post(body)).json().response.allowed, false);
});
