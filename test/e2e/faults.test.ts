import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { startServer } from '../../tools/cluster/fieldgate.js';
import { succeed, until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { clusterFor, steadily } from '../support/cluster.js';
import { fakeApi } from '../support/fake-api.js';
import { needsCluster } from '../support/needs.js';
import { startProxy } from '../support/proxy.js';
import { applied, crd, objectOf, service, stream, text, widget, withMetadata } from '../support/samples.js';

const RECOVERY_SECONDS = 10;

t.test('faults under steady requests', await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);
  const widgets = (...fields) =>
    crd({ v1: objectOf(Object.fromEntries(fields.map((field) => [field, text]))) });
  await cluster.define(widgets('size'));
  const kubectl = (command) => succeed(cluster.kubectl(command.split(' ')));
  const grant = () =>
    kubectl('create clusterrolebinding reader --clusterrole=reader --serviceaccount=default:gate');
  await kubectl('create serviceaccount gate');
  await kubectl(
    'create clusterrole reader --verb=get,list,watch --resource=customresourcedefinitions,namespaces',
  );
  await grant();
  const proxy = await startProxy(() => ({ host: '127.0.0.1', port: cluster.port }));
  t.teardown(proxy.close);
  const kubeconfig = cluster.writeKubeconfig(await cluster.token('gate', 'default'), proxy.port);
  const server = await startServer(cluster.folder, [`--kubeconfig=${kubeconfig}`]);
  t.teardown(() => server.stop());

  // Reviews go straight to fieldgate, so that they keep coming while the API server is away.
  const verdictOn = async (object, asRecord = false) => {
    const carrier = asRecord
      ? recordOf(releaseOf(stream(object)))
      : applied(withMetadata(object, { namespace: 'default' }));
    const { allowed, warnings = [] } = await server.review(reviewOf(carrier, { dryRun: true }));
    if (!allowed) return 'denied';
    return warnings.some((warning) => warning.includes('not checked'))
      ? 'unchecked'
      : warnings.join() || 'clean';
  };
  const cases = [
    ['sound', widget({ size: 'a' })],
    ['sound', service()],
    ['flawed', widget({ sise: 'a' })],
    ['flawed', service({ someFake: 1 })],
  ];
  const isChecking = async () => {
    const verdicts = await Promise.all(cases.map(([, object]) => verdictOn(object)));
    return verdicts.join() === 'clean,clean,denied,denied';
  };

  const survives = (story, fault) =>
    t.test(story, async (t) => {
      let turn = 0;
      const requests = steadily(async () => {
        const [label, object] = cases[turn++ % cases.length];
        return `${label} ${await verdictOn(object, turn % 3 === 0)}`;
      });
      await fault(t);
      const ended = Date.now();
      await until('checking to be back', isChecking, RECOVERY_SECONDS);
      // Only the watch can show that a clean verdict has gone out of date.
      await cluster.define(widgets('size', 'spare'));
      await until(
        'the added field',
        async () => (await verdictOn(widget({ spare: 'a' }))) === 'clean',
        RECOVERY_SECONDS,
      );
      await cluster.define(widgets('size'));
      await until(
        'the removed field',
        async () => (await verdictOn(widget({ spare: 'a' }))) === 'denied',
        RECOVERY_SECONDS,
      );
      const results = await requests.stop();
      t.comment(`back after ${Date.now() - ended} ms: ${JSON.stringify(results)}`);
      const right = ['sound clean', 'sound unchecked', 'flawed denied', 'flawed unchecked'];
      t.strictSame(
        Object.keys(results).filter((result) => !right.includes(result)),
        [],
      );
      t.equal(server.output.code, null);
    });

  survives('the API server restarts', () => cluster.restartApiServer());

  survives('the watch is cut, again and again', async () => {
    for (let round = 0; round < 10; round++) await sleep(150).then(proxy.cut);
  });

  survives('the connection goes silent while a CRD changes', async (t) => {
    proxy.silence();
    await cluster.define(widgets('size', 'added'));
    t.equal(await verdictOn(widget({ added: 'a' })), 'unchecked', 'a stale schema denies nothing');
    const isNoticed = async () => (await verdictOn(widget({ size: 'a' }))) === 'unchecked';
    if (process.env.FIELDGATE_LONG) await until('the silence to be noticed', isNoticed, 95);
    proxy.resume();
    if (!process.env.FIELDGATE_LONG) proxy.cut();
  });

  survives('the watch expires', async (t) => {
    proxy.silence();
    await cluster.define(widgets('size', 'added'));
    // A restarted API server has no history from before the change.
    await cluster.restartApiServer();
    const logged = server.output.stdout.length;
    const lists = () => cluster.metric('apiserver_request_total', /"customresourcedefinitions".*verb="LIST"/);
    const before = await lists();
    proxy.resume();
    proxy.cut();
    await until(
      'the watch',
      () => /customresourcedefinitions.*is back/.test(server.output.stdout.slice(logged)),
      RECOVERY_SECONDS,
    );
    t.ok(await until('a new list', async () => (await lists()) > before, RECOVERY_SECONDS));
  });

  survives('RBAC is withdrawn and given back', async (t) => {
    await kubectl('delete clusterrolebinding reader');
    await until('the refusal', async () => (await verdictOn(widget({ sise: 'a' }))) === 'unchecked', 10);
    // The API server lets an open watch go on, and refuses the next.
    proxy.cut();
    t.ok(await until('no watch', async () => (await verdictOn(widget({ size: 'a' }))) === 'unchecked', 10));
    await grant();
  });

  survives('a CRD is deleted and made again', async (t) => {
    await kubectl('delete crd widgets.example.com');
    t.ok(
      await until('the deletion', async () => (await verdictOn(widget({ size: 'a' }))) === 'unchecked', 10),
    );
    await cluster.define(widgets('size'));
  });

  t.test(
    'a replica that cannot reach the API server stays unready, and becomes ready when it can',
    async (t) => {
      proxy.silence();
      const starting = startServer(cluster.folder, [`--kubeconfig=${kubeconfig}`]);
      t.equal(await Promise.race([starting, sleep(3000, 'unready')]), 'unready');
      proxy.resume();
      proxy.cut();
      t.equal((await (await starting).stop()).code, 0);
    },
  );

  t.test('a server that sheds one read in five lets no mistake through', async (t) => {
    const front = await fakeApi(t, { before: cluster });
    const replica = await startServer(cluster.folder, [`--kubeconfig=${front.kubeconfig}`]);
    t.teardown(() => replica.stop());
    let reads = 0;
    front.intercept(() => (reads++ % 5 === 0 ? { status: 429, headers: { 'retry-after': '1' } } : undefined));
    const review = reviewOf(recordOf(releaseOf(stream(widget({ sise: 'a' })))), { dryRun: true });
    const verdicts = [];
    while (reads <= 10) verdicts.push((await replica.review(review)).allowed);
    t.strictSame(new Set(verdicts), new Set([false]));
  });
});
