import { once } from 'node:events';
import { request } from 'node:https';
import { connect } from 'node:net';
import t from 'tap';
import { fieldgate, startServer } from '../../tools/cluster/fieldgate.js';
import { send } from '../../tools/cluster/https.js';
import { until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { BAD_RECORDS } from '../../tools/bad-records.js';
import { applied, crd, objectOf, service, stream, text, widget } from '../support/samples.js';

const releaseReview = (namespace, ...documents) =>
  reviewOf(recordOf(releaseOf(stream(...documents), { namespace })));

t.test('offline, with CRDs from a file', async (t) => {
  const folder = t.testdir({ 'crds.yaml': stream(crd({ v1: objectOf({ size: text }) })) });
  const server = await startServer(folder, ['--offline', `--crds=${folder}/crds.yaml`]);
  t.teardown(() => server.stop());

  t.test('a denial is a 403 and one line in the log', async (t) => {
    const review = releaseReview('shop', widget({ sise: 'a' }));
    const message =
      'release shop (chart web 1.4.0): 1 error, nothing was applied\n  Widget one\n    spec.sise: undeclared field; did you mean "size"?';
    t.strictSame(await server.review(review), {
      uid: review.request.uid,
      allowed: false,
      status: { code: 403, reason: 'Forbidden', message },
    });
    await until('the log', () => server.output.stdout.includes('"denied"'));
    const lines = server.output.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ msg }) => msg === 'denied');
    t.match(lines, [
      { level: 'info', namespace: 'shop', user: 'deployer', origin: 'release', detail: message },
    ]);
    t.equal(lines.length, 1);
  });

  t.test("a release's own CRD does not outlast its review", async (t) => {
    const own = crd({ v1: objectOf({ colour: text }) });
    t.equal((await server.review(releaseReview('shop', own, widget({ colour: 'a' })))).allowed, true);
    t.equal((await server.review(releaseReview('shop', widget({ colour: 'a' })))).allowed, false);
  });

  t.test('a record that runs out of time is unchecked, and the next is checked', async (t) => {
    const { json } = await server.post(
      reviewOf(BAD_RECORDS['five million list items'][0]('slow')),
      '?timeout=0.01s',
    );
    t.match(json.response, {
      allowed: true,
      warnings: ['not checked: there was no verdict before the timeout'],
    });
    t.equal((await server.review(releaseReview('slow', service({ someFake: 1 })))).allowed, false);
  });
});

t.test('at SIGTERM it turns unready and finishes the request in progress', async (t) => {
  const server = await startServer(t.testdir(), ['--offline', '--shutdown-delay=1']);
  const body = JSON.stringify(reviewOf(applied(service({ someFake: 1 }))));
  const slow = request(`${server.url}/validate`, {
    method: 'POST',
    ca: server.ca,
    headers: { 'content-type': 'application/json', expect: '100-continue' },
  });
  await once(slow, 'continue');
  slow.write(body.slice(0, 10));
  const ended = server.stop();
  await until('the signal', () => server.output.stdout.includes('draining'));
  t.match(await send(`${server.url}/readyz`, { ca: server.ca }), { status: 503, text: 'draining' });
  await until('the port to close', () => {
    const socket = connect(new URL(server.url).port, '127.0.0.1');
    return once(socket, 'connect').then(
      () => void socket.destroy(),
      () => true,
    );
  });
  slow.end(body.slice(10));
  const [response] = await once(slow, 'response');
  t.match(response.resume(), { statusCode: 200, headers: { connection: 'close' } });
  t.equal((await ended).code, 0);
});

t.test('at SIGTERM it ends, though reviews go on whose clients have left', async (t) => {
  const server = await startServer(t.testdir(), ['--offline']);
  t.teardown(() => server.stop('SIGKILL'));
  const body = JSON.stringify(reviewOf(BAD_RECORDS['five million list items'][0]('slow')));
  const options = { method: 'POST', ca: server.ca, headers: { 'content-type': 'application/json' } };
  const requests = Array.from({ length: 8 }, () =>
    request(`${server.url}/validate?timeout=30s`, options).end(body),
  );
  await Promise.any(requests.map((one) => once(one, 'response')));
  for (const one of requests) one.destroy();
  t.equal((await server.stop()).code, 0);
});

t.test('bad flags and files stop the start, and name the cause', async (t) => {
  const cwd = t.testdir({
    'config.yaml': 'exemption: []',
    'junk.pem': 'junk',
    kubeconfig: 'token: "unclosed',
  });
  const refusals = {
    '--offline --config=config.yaml': 'config.yaml: exemption: unknown key; did you mean "exemptions"?',
    '--offline --crds=none': 'none: no such file or directory',
    '--offline --tls-cert-file=junk.pem': '--tls-cert-file and --tls-key-file go together',
    '--offline --tls-cert-file=junk.pem --tls-key-file=junk.pem':
      'junk.pem and junk.pem are not a PEM certificate and its key',
    '--kubeconfig=kubeconfig': 'cannot read kubeconfig: not a valid kubeconfig',
    '--crds=.': '--crds needs --offline',
  };
  for (const [args, cause] of Object.entries(refusals)) {
    t.strictSame(await fieldgate(['serve', '--port=0', ...args.split(' ')], { cwd }), {
      code: 2,
      stdout: '',
      stderr: `fieldgate: ${cause}\n`,
    });
  }
});
