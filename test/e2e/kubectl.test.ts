import t from 'tap';
import { succeed, until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { clusterFor, protect } from '../support/cluster.js';
import { needsCluster } from '../support/needs.js';
import {
  applied,
  crd,
  deployment,
  objectOf,
  service,
  stream,
  text,
  widget,
  withMetadata,
} from '../support/samples.js';

const flawed = service({ someFake: true });
const warning = 'Warning: fieldgate: Service web: spec.someFake: undeclared field\n';

t.test('kubectl against a real API server', await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);
  const server = await protect(t, cluster);

  t.test('an apply with validation off is denied, and leaves an Event unless it is a dry run', async (t) => {
    const namespace = await cluster.namespace('apply');
    const message = 'Service web: 1 error, it was not applied\n  spec.someFake: undeclared field';
    await cluster.apply(service({ other: 1 }, 'dry'), namespace, '--dry-run=server');
    t.strictSame(await cluster.apply(flawed, namespace), {
      code: 1,
      stdout: '',
      stderr: `Error from server (Forbidden): error when creating "STDIN": admission webhook "annotations.fieldgate.dev" denied the request: ${message}\n`,
    });
    await cluster.apply(flawed, namespace);
    t.strictSame((await cluster.get('services', namespace)).items, []);
    const events = await until('an Event', async () => {
      const { items } = await cluster.get('events', namespace);
      return items.length > 0 && items;
    });
    t.strictSame(
      events.map((event) => [event.reason, event.involvedObject.name, event.message]),
      [['FieldgateDenied', 'web', message.replace('\n', ' (spec.someFake)\n')]],
    );
  });

  t.test('an update is denied too, and a forced one leaves the live object', async (t) => {
    const namespace = await cluster.namespace('update');
    await succeed(cluster.apply(service(), namespace));
    const { metadata } = await cluster.get('service/web', namespace);
    t.equal((await cluster.apply(flawed, namespace, '--force')).code, 1);
    t.strictSame((await cluster.get('service/web', namespace)).metadata, metadata);
  });

  t.test('what a client-side apply loses in its merge draws a warning', async (t) => {
    const namespace = await cluster.namespace('merge');
    const volumes = ['a', 'b'].map((name) => ({ name, emptyDir: {} }));
    const mounts = (...names) => ({ volumeMounts: names.map((name) => ({ name, mountPath: '/id' })) });
    const ports = (...protocols) => ({
      ports: protocols.map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol })),
    });
    const warnings = async (object) =>
      (await cluster.apply(object, namespace)).stderr
        .split('\n')
        .filter((line) => line.includes('fieldgate:'));
    t.strictSame(await warnings(deployment(mounts('a'), { volumes, serviceAccountName: 'special' })), []);
    t.match(await warnings(deployment(mounts('a', 'b'), { volumes })), [
      'spec.template.spec.serviceAccountName: lost in the merge; the pods keep the account that they had; set it to "default"',
      'volumeMounts[1]: lost in the merge; a client-side patch tells these entries apart by mountPath alone',
    ]);
    await succeed(cluster.apply(service(ports('TCP')), namespace));
    t.match(await warnings(service(ports('TCP', 'UDP'))), ['spec.ports[1]: lost in the merge']);
    t.equal((await cluster.get('service/web', namespace)).spec.ports.length, 1);
    await succeed(cluster.apply(service(ports('TCP', 'UDP'), 'both'), namespace));
    t.strictSame(await warnings(service({ ...ports('TCP', 'UDP'), selector: { a: 'b' } }, 'both')), []);
  });

  t.test("a child with a copy of its parent's annotation is allowed", async (t) => {
    const parent = deployment({ limits: {} });
    const child = applied(parent, { ...withMetadata(deployment(), { name: 'web-5d4' }), kind: 'ReplicaSet' });
    t.match(await cluster.send(['create'], child), { code: 0, stderr: /^$/ });
  });

  t.test('audit warns, off says nothing, and a stale annotation never counts', async (t) => {
    const audit = await cluster.namespace('audit', { 'fieldgate/mode': 'audit' });
    t.strictSame(await cluster.apply(flawed, audit), {
      code: 0,
      stdout: 'service/web created\n',
      stderr: warning,
    });
    const off = await cluster.namespace('off', { 'fieldgate/mode': 'off' });
    t.strictSame(await cluster.apply(flawed, off), { code: 0, stdout: 'service/web created\n', stderr: '' });
    await succeed(cluster.kubectl(['label', 'namespace', 'audit', 'fieldgate/mode-']));
    t.match(await cluster.kubectl(['label', 'service/web', 'team=a', audit]), { code: 0, stderr: /^$/ });
  });

  t.test('a change to a CRD counts with no restart', async (t) => {
    const attempt = async () => (await cluster.apply(widget({ colour: 'red' }), '--dry-run=server')).code;
    await cluster.define(crd({ v1: objectOf({ size: text }) }));
    t.equal(await attempt(), 1);
    await cluster.define(crd({ v1: objectOf({ size: text, colour: text }) }));
    t.equal(await attempt(), 0);
    await cluster.define(crd({ v1: objectOf({ size: text }) }));
    t.equal(await attempt(), 1);
  });

  const reads = () =>
    cluster.metric(
      'apiserver_request_total',
      /(customresourcedefinitions|"namespaces").*verb="GET"|subresource="[^"]*(openapi|\/apis)/,
    );

  t.test('a clean review of a known kind makes no call to the API server', async (t) => {
    const sound = widget({ size: 'large' });
    const reviews = [
      applied(sound),
      applied(service()),
      recordOf(releaseOf(stream(sound, deployment()))),
    ].map((object) => reviewOf(object));
    const before = await reads();
    for (let round = 0; round < 50; round++) {
      for (const review of reviews)
        t.strictSame(await server.review(review), { uid: review.request.uid, allowed: true });
    }
    // The OpenAPI index is read twice a minute, whatever comes.
    t.ok((await reads()) - before <= 1);
  });

  t.test('concurrent denials share their re-reads', async (t) => {
    const review = reviewOf(applied(withMetadata(widget({ colour: 'red' }), { namespace: 'default' })), {
      dryRun: true,
    });
    const before = await reads();
    const responses = await Promise.all(Array.from({ length: 200 }, () => server.review(review)));
    t.strictSame(new Set(responses.map(({ allowed }) => allowed)), new Set([false]));
    const made = (await reads()) - before;
    t.ok(made >= 2 && made < 50, `${made} reads`);
  });
});

t.test('audit mode for the whole cluster', await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);
  await protect(t, cluster, ['--mode=audit']);
  t.strictSame(await cluster.apply(flawed), { code: 0, stdout: 'service/web created\n', stderr: warning });
  const chart = cluster.chart({ 'templates/service.yaml': service({ someFake: true }, 'shop') });
  t.match(await cluster.helm(['install', 'shop', chart], '3.19'), {
    code: 0,
    stderr: 'fieldgate: Service shop: spec.someFake',
  });
  t.equal(
    (await cluster.apply(flawed, await cluster.namespace('strict', { 'fieldgate/mode': 'deny' }))).code,
    1,
  );
});
