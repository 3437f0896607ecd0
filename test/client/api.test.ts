import t from 'tap';
import { fakeApi } from '../support/fake-api.js';

const outcomeOf = (promise) => promise.catch(({ status, message }) => ({ status, message }));
const inTurn =
  (...refusals) =>
  () =>
    refusals.shift();
const shed = (seconds) => ({ status: 429, headers: { 'retry-after': seconds } });

t.test('it reads objects and pages, and takes a 404 for absence', async (t) => {
  const fake = await fakeApi(t);
  fake.collection(
    '/things',
    ['a', 'b', 'c'].map((name) => ({ metadata: { name } })),
  );
  t.strictSame(await fake.api.find('/things/a'), { metadata: { name: 'a', resourceVersion: '1' } });
  t.equal(await fake.api.find('/things/d'), undefined);
  const pages = [];
  for await (const { items } of fake.api.pages('/things', 2)) pages.push(items.map((it) => it.metadata.name));
  t.strictSame(pages, [['a', 'b'], ['c']]);
});

t.test('a write shows its warnings, and the whole Status of its refusal', async (t) => {
  const fake = await fakeApi(t);
  const status = { kind: 'Status', message: 'no', details: { causes: [{ field: 'spec.a' }] } };
  const warning = ['299 - "unknown field \\"a, b\\""', Buffer.from('299 - "é"').toString('latin1')];
  fake.serve('/thing', (_, response) =>
    response.writeHead(422, { warning }).end(Buffer.from(JSON.stringify(status))),
  );
  const warnings = [];
  const contentType = 'application/json-patch+json';
  const call = { method: 'PATCH', contentType, query: { dryRun: 'All' }, body: [{ op: 'test' }] };
  const error = await fake.api
    .call('/thing', { ...call, onWarning: (text) => warnings.push(text) })
    .catch((it) => it);
  t.strictSame([error.status, error.answer, warnings], [422, status, ['unknown field "a, b"', 'é']]);
  const [{ method, headers, query, body }] = fake.requests;
  t.strictSame({ method, contentType: headers['content-type'], query, body: JSON.parse(body) }, call);
});

t.test('it reads plain text by the line, and fails where that is cut off', async (t) => {
  const fake = await fakeApi(t);
  let answer;
  fake.serve('/metrics', ({ headers }, response) => (answer = response).write(`${headers.accept}\n`));
  const lines = fake.api.lines('/metrics');
  t.strictSame(await lines.next(), { done: false, value: 'text/plain' });
  answer.destroy();
  t.strictSame(await outcomeOf(lines.next()), {
    status: 0,
    message: 'the API server cannot be reached: ECONNRESET',
  });
});

t.test('a request that is shed is sent again, no sooner than the server asks', async (t) => {
  const fake = await fakeApi(t);
  fake.serve('/thing', { found: true });
  // As a real server does, it sheds whatever comes back too early.
  let busyUntil;
  fake.intercept(() => (Date.now() < (busyUntil ??= Date.now() + 900) ? shed('1') : undefined));
  t.strictSame(await fake.api.call('/thing', { method: 'POST', body: { a: 1 } }), { found: true });
  t.strictSame(
    fake.requests.map(({ body }) => body),
    ['{"a":1}', '{"a":1}'],
  );
});

t.test('it gives up at once when told to wait past its deadline', async (t) => {
  const fake = await fakeApi(t);
  fake.intercept(() => shed('600'));
  t.strictSame(await outcomeOf(fake.api.call('/thing')), {
    status: 429,
    message: 'the API server answered 429 Too Many Requests',
  });
  t.equal(fake.requests.length, 1);
});

t.test('a read outlasts a passing fault', async (t) => {
  const fake = await fakeApi(t);
  fake.serve('/thing', { found: true });
  fake.intercept(inTurn({ status: 500 }, { status: 503 }, { status: 504 }));
  t.strictSame(await fake.api.call('/thing'), { found: true });
});

for (const [story, method, status, attempts] of [
  ['a lasting fault is reported', 'GET', 503, 4],
  ['a write that met a fault is not repeated', 'POST', 500, 1],
  ['a refusal is not repeated', 'GET', 403, 1],
]) {
  t.test(story, async (t) => {
    const fake = await fakeApi(t);
    fake.intercept(() => ({ status }));
    t.equal((await outcomeOf(fake.api.call('/thing', { method }))).status, status);
    t.equal(fake.requests.length, attempts);
  });
}

t.test('reads in a row share a connection, and outlast its loss', async (t) => {
  const fake = await fakeApi(t);
  fake.serve('/thing', { found: true });
  fake.intercept(inTurn(undefined, 'reset'));
  await fake.api.call('/thing');
  t.strictSame(await fake.api.call('/thing'), { found: true });
  const [{ port: first }] = fake.requests;
  t.strictSame(
    fake.requests.map(({ port }) => port === first),
    [true, true, false],
  );
});

t.test('an answer may take longer than an idle connection is kept', async (t) => {
  const fake = await fakeApi(t);
  fake.serve('/slow', (_, response) => {
    response.writeHead(200);
    setTimeout(() => response.end('{}'), 1200);
  });
  await fake.api.find('/thing');
  t.strictSame(await Promise.all([fake.api.call('/slow'), fake.api.call('/slow')]), [{}, {}]);
});

t.test('a server that never answers is given up', async (t) => {
  const fake = await fakeApi(t, { silenceMs: 100 });
  fake.intercept(() => 'silence');
  t.strictSame(await outcomeOf(fake.api.call('/thing')), {
    status: 0,
    message: 'the API server did not answer in time',
  });
});
