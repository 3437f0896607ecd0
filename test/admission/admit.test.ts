import t from 'tap';
import { LAST_APPLIED } from '../../src/manifest/annotations.js';
import { defineCrd, withCrds } from '../../src/schema/crd.js';
import { UnavailableError } from '../../src/schema/kind.js';
import { recordOf, releaseOf } from '../../tools/releases.js';
import { appWith } from '../support/app.js';
import { builtins } from '../support/check.js';
import {
  applied,
  configMap,
  crd,
  objectOf,
  service,
  stream,
  text,
  widget,
  withMetadata,
} from '../support/samples.js';

const schemas = await withCrds(builtins, [defineCrd(crd({ v1: objectOf({ bare: { type: 'object' } }) }))]);
const flawed = service({ someFake: 1 });
const record = (documents, more?) => recordOf(releaseOf(stream(...documents), more));
const { respond, verdict } = appWith({ schemas });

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
  const update = (before) => ({
    operation: 'UPDATE',
    oldObject: withMetadata(service(), { labels: before }),
  });
  t.equal(await verdict(restored), 'passed');
  t.equal(await verdict(restored, update({})), 'passed', 'Velero updates an object that exists');
  t.equal(await verdict(restored, update({ 'velero.io/restore-name': 'earlier' })), 'passed');
  t.equal(await verdict(restored, update({ 'velero.io/restore-name': 'a' })), 'denied', 'the next apply');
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
  const warning =
    'fieldgate: Widget one: spec.bare.key: undeclared field (only a warning, since Helm manages the object)';
  t.equal(await verdict(helms), warning);
  t.equal(await verdict(applied(losing, helms), { options: { fieldManager: 'helm' } }), warning);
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
  const { allowed, warnings } = await respond(record(['a: "', widget({}, 'v9'), flawed]));
  t.strictSame(
    [allowed, warnings],
    [
      false,
      [
        'fieldgate: not checked: not valid YAML: a quote or bracket is never closed',
        'fieldgate: Widget one: not checked: example.com/v9 is not served; this kind has v1',
      ],
    ],
  );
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
  t.strictSame(exempting.decisions, [
    {
      origin: 'release',
      mode: 'deny',
      outcome: 'exempt',
      message: undefined,
      firstError: undefined,
      warnings: [],
      findings: { 'undeclared-field exempt': 1 },
      unchecked: {},
    },
  ]);
});

t.test('a clean annotation hides nothing that stands after it', async (t) => {
  const secret = record([flawed]);
  const { apiVersion, kind, metadata, ...rest } = applied(secret);
  t.equal(await verdict({ apiVersion, kind, metadata, ...rest }), 'denied', 'a release record');
  const losing = widget({ bare: { key: 'a' } });
  t.equal(await verdict(applied(widget({}), losing)), 'denied', 'a custom resource');
});

const writtenBy = (manager, secret) => withMetadata(secret, { managedFields: [{ manager }] });

t.test("a record is judged though it has inherited Velero's labels", async (t) => {
  const secret = record([flawed]);
  const labels = { ...secret.metadata.labels, 'velero.io/restore-name': 'a' };
  t.equal(await verdict(withMetadata(secret, { labels })), 'denied');
});

t.test('a record past a limit is unchecked where Flux wrote it and its target cannot be read', async (t) => {
  const huge = record([], { config: { list: Array(1_000_001).fill(0) } });
  t.equal(await verdict(writtenBy('Helm', huge)), 'denied');
  t.equal(
    await verdict(writtenBy('helm-controller', huge)),
    'fieldgate: Secret sh.helm.release.v1.shop.v1: not checked: the record has more than the limit of 1000000 brackets and commas',
  );
  t.equal(
    await verdict(writtenBy('helm-controller', record(['['.repeat(300)]))),
    'denied',
    'its target is known',
  );
});

t.test("werf and nelm are judged by the chart's crds/, which they apply after the record", async (t) => {
  const files = [{ name: 'crds/widget.yaml', data: btoa(stream(crd({ v1: objectOf({ added: text }) }))) }];
  const upgrade = (spec, info, chart = { files }) =>
    record([widget(spec)], {
      chart,
      info: { status: 'pending-upgrade', first_deployed: '2027-01-01T00:00:00Z', ...info },
    });
  const byHelm = { description: 'Preparing upgrade' };
  t.equal(await verdict(upgrade({ added: 'a' }, byHelm)), 'denied');
  t.equal(await verdict(upgrade({ added: 'a' }, {})), 'passed');
  t.equal(await verdict(writtenBy('werf', upgrade({ added: 'a' }, byHelm))), 'passed');
  t.equal(await verdict(upgrade({ other: 'a' }, {})), 'denied');
  t.equal(
    await verdict(upgrade({ added: 'a' }, {}, { metadata: { dependencies: [{ name: 'operator' }] } })),
    'fieldgate: Widget one: spec.added: undeclared field (only a warning, since some clients upgrade the CRDs in crds/)',
  );
});

t.test('a review keeps only so many findings of any level, and they hide no error', async (t) => {
  const keys = Object.fromEntries(Array.from({ length: 27_000 }, (_, index) => [`k${index}`, 1]));
  const object = applied(service(keys), service());
  const outcomeWith = async (configuration, given = object) => {
    const app = appWith({ configuration });
    const { status, warnings } = await app.respond(given);
    return [
      app.decisions[0].findings,
      status?.message.split('\n')[0],
      warnings?.at(-1).replace(/\d+/, (rest) => String(Number(rest) + warnings.length - 1)),
    ];
  };
  const exemptions = [{ path: 'spec.k*', reason: 'known' }];
  t.strictSame(await outcomeWith({}), [
    { 'undeclared-field error': 1000 },
    'Service web: at least 1000 errors, it was not applied',
    undefined,
  ]);
  t.strictSame(await outcomeWith({ rules: { 'undeclared-field': 'warning' } }), [
    { 'undeclared-field warning': 1000 },
    undefined,
    'fieldgate: and 27000 more findings',
  ]);
  t.strictSame(await outcomeWith({ exemptions }, applied(service({ ...keys, someFake: 1 }), service())), [
    { 'undeclared-field error': 1, 'undeclared-field exempt': 1000 },
    'Service web: 1 error, it was not applied',
    undefined,
  ]);
});
