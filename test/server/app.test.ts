import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { LAST_APPLIED } from '../../src/admission/last-applied.js';
import { reviewRecord } from '../../src/admission/review-record.js';
import { toPolicy } from '../../src/check/policy.js';
import { defineCrd, withCrds } from '../../src/schema/crd.js';
import { UnavailableError } from '../../src/schema/kind.js';
import { buildApp } from '../../src/server/app.js';
import { createReviewer } from '../../src/server/reviewer.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { builtins } from '../support/check.js';
import { randomOf } from '../support/random.js';
import {
  applied,
  configMap,
  crd,
  objectOf,
  service,
  stream,
  widget,
  withMetadata,
} from '../support/samples.js';

const schemas = await withCrds(builtins, [defineCrd(crd({ v1: objectOf({ bare: { type: 'object' } }) }))]);
const flawed = service({ someFake: 1 });
const managedFields = [{ manager: 'kubectl', fieldsV1: { 'f:spec': {} } }];
const managed = (object) => withMetadata(object, { managedFields });
const record = (documents, more?) => recordOf(releaseOf(stream(...documents), more));

function appWith({
  modes = { lookup: (namespace) => (namespace === 'audited' ? 'audit' : 'deny') },
  configuration = {},
} = {}) {
  const gate = { policy: toPolicy(configuration), schemas, modes };
  const decisions = [];
  const reviewer = createReviewer(gate, (task) => reviewRecord(task, gate));
  const readWhole = [];
  const app = buildApp({
    reviewer: {
      ...reviewer,
      whole: (request, timeoutMs) => {
        readWhole.push(request.uid);
        return reviewer.whole(request, timeoutMs);
      },
    },
    state: () => 'starting',
    onDecision: (_, decision) => decisions.push(decision),
  });
  const post = (payload, type = 'application/json') =>
    app.inject({ method: 'POST', url: '/validate', payload, headers: { 'content-type': type } });
  const respond = async (object, more?) =>
    (await post(JSON.stringify(reviewOf(object, more)))).json().response;
  const verdict = async (object, more?) => {
    const { allowed, warnings } = await respond(object, more);
    return allowed ? (warnings?.join('\n') ?? 'passed') : 'denied';
  };
  return { app, post, respond, verdict, decisions, readWhole };
}

const { app, post, respond, verdict } = appWith();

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

t.test('it is live before it is ready', async (t) => {
  t.same([(await app.inject('/livez')).statusCode, (await app.inject('/readyz')).statusCode], [200, 503]);
});

t.test('only the create of a pending record can be denied', async (t) => {
  t.equal(await verdict(record([flawed])), 'denied');
  t.equal(await verdict(record([flawed], { info: { status: 'pending-upgrade' } })), 'denied');
  for (const status of ['pending-rollback', 'deployed', 'uninstalling'])
    t.equal(await verdict(record([flawed], { info: { status } })), 'passed');
  t.equal(await verdict(record([flawed]), { operation: 'UPDATE' }), 'passed');
  t.equal(await verdict({ ...record([flawed]), type: 'Opaque' }), 'passed');
  t.equal(await verdict(withMetadata(configMap(), { labels: { owner: 'helm' } })), 'passed');
});

t.test('subresources, deletions and restores pass', async (t) => {
  const object = applied(flawed, service());
  t.equal(await verdict(object), 'denied');
  t.equal(await verdict(object, { subResource: 'status' }), 'passed');
  t.equal(await verdict(object, { operation: 'DELETE', object: null }), 'passed');
  t.equal(
    await verdict(withMetadata(object, { deletionTimestamp: '2027-01-01T00:00:00Z' }), {
      operation: 'UPDATE',
    }),
    'passed',
  );
  const restored = withMetadata(object, { labels: { 'velero.io/restore-name': 'a' } });
  t.same([await verdict(restored), await verdict(restored, { operation: 'UPDATE' })], ['passed', 'denied']);
});

t.test("an annotation counts only when it is new and the object's own", async (t) => {
  const live = withMetadata(service(), { namespace: 'shop' });
  t.equal(
    await verdict(applied(flawed, live), { operation: 'UPDATE', oldObject: applied(flawed, live) }),
    'passed',
  );
  const others = [
    withMetadata(flawed, { name: 'other' }),
    withMetadata(flawed, { namespace: 'other' }),
    { ...flawed, kind: 'Pod' },
    { ...flawed, apiVersion: 'serving.knative.dev/v1' },
  ];
  for (const other of others) t.equal(await verdict(applied(other, live)), 'passed');
  t.equal(await verdict(applied(withMetadata(flawed, { namespace: 'shop' }), live)), 'denied');
  t.equal(await verdict(applied(service({ type: 1 }), live)), 'passed', 'the server has validated it');

  const scaler = (version, spec) => ({
    apiVersion: `autoscaling/${version}`,
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'a' },
    spec,
  });
  t.equal(
    await verdict(applied(scaler('v1', { metrics: [] }), scaler('v2', {}))),
    'denied',
    'by its own apiVersion',
  );
});

t.test('the object itself: empty values pass, and what Helm manages only warns', async (t) => {
  const losing = widget({ bare: { key: 'a' } });
  t.equal(await verdict(losing), 'denied');
  t.match(
    (await respond(applied(losing))).status.message,
    'Widget one: 1 error,',
    'once, though two origins see it',
  );
  t.equal(
    await verdict(widget({ bare: { a: null, b: '', c: [], d: { creationTimestamp: null } } })),
    'passed',
  );
  const helms = withMetadata(losing, { annotations: { 'meta.helm.sh/release-name': 'shop' } });
  t.equal(await verdict(helms), 'fieldgate: Widget one: spec.bare.key: undeclared field');
  t.match(
    await verdict(applied(losing, helms), { options: { fieldManager: 'helm' } }),
    'fieldgate: Widget one',
  );
  t.equal(
    await verdict(applied(losing, helms), { options: { fieldManager: 'kubectl-client-side-apply' } }),
    'denied',
  );
});

t.test('what cannot be read is allowed with its cause, and hides no error', async (t) => {
  t.equal(
    await verdict(recordOf(releaseOf(''), Buffer.from('junk'))),
    'fieldgate: Secret sh.helm.release.v1.shop.v1: not checked: the release record cannot be read: it is not base64 of JSON or of gzipped JSON',
  );
  t.equal(
    await verdict(withMetadata(service(), { annotations: { [LAST_APPLIED]: '{' } })),
    'fieldgate: Service web: not checked: its last-applied annotation is not valid JSON',
  );
  t.match(await respond(record(['a: "', widget({}, 'v9'), flawed])), {
    allowed: false,
    warnings: ['not checked: not valid YAML', 'not served'],
  });
});

t.test('a release takes the mode of the namespace that it installs into', async (t) => {
  const stored = (target, storage) =>
    withMetadata(record([flawed], { namespace: target }), { namespace: storage });
  t.equal(
    await verdict(stored('audited', 'flux-system')),
    'fieldgate: Service web: spec.someFake: undeclared field',
  );
  t.equal(await verdict(stored('shop', 'audited')), 'denied');
  t.match(
    await verdict(record(['['.repeat(300)], { namespace: 'audited' })),
    'not checked: nesting is deeper',
  );
});

t.test('a denial rests on a re-read of the mode', async (t) => {
  const verdictWith = (reread) =>
    appWith({ modes: { lookup: () => 'deny', reread } }).verdict(record([flawed]));
  t.equal(await verdictWith(async () => 'off'), 'passed');
  t.match(await verdictWith(async () => 'audit'), 'undeclared field');
  t.match(
    await verdictWith(() => Promise.reject(new UnavailableError('no answer'))),
    /undeclared field\n.*Namespace default: not checked: no answer/,
  );
});

t.test('warnings fit what the API server passes on, and end with a count of the rest', async (t) => {
  const many = service(
    Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`${'x'.repeat(300)}${index}`, 1])),
  );
  const { warnings } = await respond(record([many, widget({}, 'v9')], { namespace: 'audited' }));
  t.ok(warnings.join('').length < 4096);
  t.match(warnings[0].slice(0, 256), 'undeclared field');
  t.equal(warnings.at(-1), `fieldgate: and ${501 - warnings.length} more findings, 1 more not checked`);
});

t.test('exempt findings are counted', async (t) => {
  const exempting = appWith({
    configuration: { exemptions: [{ chart: 'web', path: 'spec.someFake', reason: 'known' }] },
  });
  t.equal(await exempting.verdict(record([flawed])), 'passed');
  t.match(exempting.decisions, [{ outcome: 'exempt', findings: { 'undeclared-field exempt': 1 } }]);
});

t.test('a built-in object with a clean annotation is allowed from the start of its review', async (t) => {
  const { verdict, decisions, readWhole } = appWith();
  t.equal(await verdict(managed(applied(service()))), 'passed');
  t.same([decisions, readWhole], [[{ origin: 'annotation', mode: 'deny', outcome: 'clean' }], []]);
});

t.test('a clean annotation hides nothing that stands after it', async (t) => {
  const secret = record([flawed]);
  const { apiVersion, kind, metadata, ...rest } = managed(applied(secret));
  t.equal(await verdict({ apiVersion, kind, metadata, ...rest }), 'denied', 'a release record');
  const losing = widget({ bare: { key: 'a' } });
  t.equal(await verdict(managed(applied(widget({}), losing))), 'denied', 'a custom resource');
});

t.test('in any order of its keys, a review gets the answer that reading it whole gives', async (t) => {
  const { pick, chance, below } = randomOf();
  // Half of the maps keep their order, so that many reviews do have a usable start.
  const shuffled = (value) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    const entries = Object.entries(value).map(([key, child]) => [key, shuffled(child), below(100)]);
    return Object.fromEntries(chance(50) ? entries : entries.sort((a, b) => a[2] - b[2]));
  };
  const { post, readWhole } = appWith({
    modes: { lookup: (namespace) => ({ audited: 'audit', quiet: 'off' })[namespace] ?? 'deny' },
    configuration: { exemptions: [{ user: 'trusted', reason: 'known' }] },
  });
  const manifests = [service(), service(), flawed, widget({}), widget({ bare: { a: 1 } }), record([flawed])];
  const anObject = (object) =>
    withMetadata(applied(chance(70) ? object : pick(manifests), object), {
      namespace: pick(['shop', 'audited', 'quiet']),
      ...(chance(10) && { deletionTimestamp: '2027-01-01T00:00:00Z' }),
      managedFields,
    });
  const runs = 3000;
  const [differing, answers] = [[], new Set()];
  for (let run = 0; run < runs; run++) {
    const manifest = pick(manifests);
    const review = reviewOf(anObject(manifest), {
      userInfo: { username: pick(['deployer', 'deployer', 'trusted']) },
      ...(chance(30) && { operation: 'UPDATE', oldObject: anObject(manifest) }),
      ...(chance(10) && { subResource: 'status' }),
    });
    // Indented, a review has no start that could be read alone.
    const [whole, body] = [JSON.stringify(review, null, 1), JSON.stringify(shuffled(review))];
    const expected = (await post(whole)).json().response;
    if (!isDeepStrictEqual((await post(body)).json().response, expected)) differing.push(body);
    answers.add(expected.allowed ? (expected.warnings ? 'warned' : 'passed') : 'denied');
  }
  t.same(differing, []);
  t.same([...answers].sort(), ['denied', 'passed', 'warned']);
  t.ok(readWhole.length < 2 * runs - 100, `${2 * runs - readWhole.length} were answered from their start`);
});

t.test('a review saved with a byte order mark is read', async (t) => {
  const body = `\uFEFF${JSON.stringify(reviewOf(applied(flawed, service())))}`;
  t.equal((await post(body)).json().response.allowed, false);
});
