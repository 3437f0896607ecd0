import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { loadAll } from 'js-yaml';
import t from 'tap';
import { createAuthority, createServingPair } from '../../src/tls/certificates.js';
import { CHART, tryFlawedObject } from '../../tools/cluster/fieldgate.js';
import { succeed, until } from '../../tools/cluster/processes.js';
import { clusterFor, steadily } from '../support/cluster.js';
import { needsCluster } from '../support/needs.js';
import { runDeployment, runPod } from '../support/node.js';
import { configMap, crd, deployment, objectOf, service, text, widget } from '../support/samples.js';

const HERE = '--namespace=fieldgate';
const needs = await needsCluster('helm 3.19', 'helm 4.2');
const decoded = (base64 = '') => Buffer.from(base64, 'base64').toString();
const untilProtected = (cluster) =>
  until('a denial', async () => (await tryFlawedObject(cluster)) === 'denied');

async function servedCertificate(pod) {
  const socket = connect({ host: pod.ip, port: pod.portOf('https'), rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const certificate = socket.getPeerX509Certificate();
  socket.destroy();
  return certificate;
}

async function allSignedBy(pods, ca) {
  const certificates = await Promise.all(pods.map(servedCertificate));
  return certificates.every((certificate) => certificate.verify(new X509Certificate(ca).publicKey));
}

for (const version of ['3.19', '4.2']) {
  t.test(`the chart, installed with Helm ${version}`, needs, async (t) => {
    const cluster = await clusterFor(t);
    const helm = (...args) => cluster.helm(args, version);
    await cluster.namespace('fieldgate', { 'pod-security.kubernetes.io/warn': 'restricted' });
    t.match(
      await helm('install', 'fieldgate', CHART, HERE),
      { code: 0, stderr: /^$/ },
      'it meets the restricted profile',
    );
    const { pods, rollOut } = await runDeployment(t, cluster);
    await untilProtected(cluster);

    const secretCa = async () => decoded((await cluster.get('secret/fieldgate-ca', HERE)).data?.['ca.crt']);
    const entries = async () => (await cluster.get('validatingwebhookconfiguration/fieldgate')).webhooks;
    const bundles = async () => (await entries()).map(({ clientConfig }) => decoded(clientConfig.caBundle));
    const badChart = cluster.chart({ 'templates/service.yaml': service({ someFake: true }) });
    const traffic = () => steadily(() => tryFlawedObject(cluster));

    t.test('a bad release is denied', async (t) => {
      t.match(await helm('install', 'shop', badChart), {
        code: 1,
        stderr: 'spec.someFake: undeclared field',
      });
    });

    t.test('two replicas that start at once agree on one CA', async (t) => {
      const ca = await secretCa();
      t.equal(pods.length, 2);
      t.strictSame(await bundles(), [ca, ca, ca]);
      t.ok(await allSignedBy(pods, ca));
    });

    t.test('an upgrade brings its configuration into effect and loses no request', async (t) => {
      const ca = await secretCa();
      const requests = traffic();
      const exemption = ['exemptions[0].path=spec.someFake', 'exemptions[0].reason=known'];
      await succeed(helm('upgrade', 'fieldgate', CHART, HERE, `--set=${exemption}`));
      t.strictSame(await rollOut(), [0, 0]);
      t.strictSame(Object.keys(await requests.stop()), ['denied']);
      t.equal(await secretCa(), ca);
      t.equal((await cluster.apply(service({ someFake: true }), '--dry-run=server')).code, 0);
    });

    t.test('helm test proves a verdict', async (t) => {
      const testing = helm('test', 'fieldgate', HERE);
      const { spec } = await until('the test pod', () => cluster.get('pod/fieldgate-test', HERE));
      const { code, stdout } = await (await runPod(cluster, 'fieldgate', spec)).start().ended;
      const status = { phase: code === 0 ? 'Succeeded' : 'Failed' };
      await cluster.api(
        'PATCH',
        '/api/v1/namespaces/fieldgate/pods/fieldgate-test/status',
        { status },
        'application/merge-patch+json',
      );
      // This stands in for the namespace controller, which Helm waits for.
      const probed = await until('the clean-up', async () => {
        const namespace = await cluster.get('namespace/fieldgate-probe');
        return namespace.metadata.deletionTimestamp && namespace;
      });
      await cluster.api('PUT', '/api/v1/namespaces/fieldgate-probe/finalize', { ...probed, spec: {} });
      t.match(stdout, 'denied one with an undeclared field');
      t.match(await testing, { code: 0, stdout: /Phase: +Succeeded/ });
    });

    t.test('its webhook configuration deleted, it comes back with the next upgrade', async (t) => {
      await succeed(cluster.kubectl(['delete', 'validatingwebhookconfiguration/fieldgate']));
      await sleep(1500);
      t.strictSame(
        (await cluster.get('validatingwebhookconfigurations')).items,
        [],
        'fieldgate does not undo it',
      );
      await succeed(helm('upgrade', 'fieldgate', CHART, HERE));
      t.ok(await untilProtected(cluster));
    });
    if (version === '4.2') return;

    t.test('a CA rotation loses no request', async (t) => {
      const old = await secretCa();
      const requests = traffic();
      const handshakes = steadily(async () => {
        const [bundle] = await bundles();
        const trusted = bundle
          .match(/-----BEGIN[^]*?END CERTIFICATE-----/g)
          .map((pem) => new X509Certificate(pem));
        const served = await Promise.all(pods.map(servedCertificate));
        return served.every((certificate) => trusted.some((ca) => certificate.verify(ca.publicKey)));
      });
      await succeed(cluster.kubectl(['annotate', 'secret/fieldgate-ca', 'fieldgate/rotate=now', HERE]));
      await until(
        'the new CA in use',
        async () => (await secretCa()) !== old && allSignedBy(pods, await secretCa()),
      );
      t.strictSame(Object.keys(await requests.stop()), ['denied']);
      t.strictSame(
        Object.keys(await handshakes.stop()),
        ['true'],
        'every certificate was trusted before it was served',
      );
    });

    t.test('a wiped caBundle, a wiped Secret and a deleted Secret are repaired', async (t) => {
      const [ca, before] = [await secretCa(), await bundles()];
      const remove = (object, path) =>
        succeed(
          cluster.kubectl([
            'patch',
            object,
            HERE,
            '--type=json',
            `--patch=[{"op":"remove","path":"${path}"}]`,
          ]),
        );
      await remove('validatingwebhookconfiguration/fieldgate', '/webhooks/1/clientConfig/caBundle');
      await until('the bundle', async () => (await bundles())[1]);
      await remove('secret/fieldgate-ca', '/data');
      t.equal(await until('the Secret', secretCa), ca);
      await succeed(cluster.kubectl(['delete', 'secret/fieldgate-ca', HERE]));
      t.equal(await until('the Secret', secretCa), ca);
      t.strictSame(await bundles(), before);
      t.equal((await helm('upgrade', 'fieldgate', CHART, HERE)).code, 0);
      t.equal(await secretCa(), ca);
    });

    t.test('the ServiceAccount can touch no other Secret or webhook configuration', async (t) => {
      const own = `--kubeconfig=${cluster.writeKubeconfig(await cluster.token('fieldgate', 'fieldgate'))}`;
      const other = {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: 'other' },
      };
      await succeed(cluster.send(['create'], other));
      const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'other' } };
      const attempts = [
        cluster.kubectl([own, 'get', 'secret/sh.helm.release.v1.fieldgate.v1', HERE]),
        cluster.kubectl([own, 'get', 'secrets', HERE]),
        cluster.kubectl([own, 'get', 'secrets', '--all-namespaces']),
        cluster.send([own, 'create', HERE, '--validate=false'], secret),
        cluster.send([own, 'apply', '--server-side', HERE, '--validate=false'], secret),
        cluster.send([own, 'apply', '--server-side', '--validate=false'], other),
      ];
      for (const { stderr } of await Promise.all(attempts)) t.match(stderr, 'forbidden');
    });

    t.test('plain writes never call the webhook', async (t) => {
      const calls = () => cluster.metric('apiserver_admission_webhook_request_total', /fieldgate/);
      const before = await calls();
      const metadata = { name: 'plain' };
      const objects = [
        { apiVersion: 'v1', kind: 'Pod', metadata, spec: deployment().spec.template.spec },
        { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata },
        { apiVersion: 'v1', kind: 'Secret', metadata },
        configMap('plain'),
      ];
      for (const object of objects) {
        await succeed(cluster.send(['create'], object));
        await succeed(cluster.kubectl(['label', `${object.kind}/plain`, 'changed=yes']));
      }
      t.equal(await calls(), before);
      t.equal(await cluster.metric('apiserver_admission_match_condition_evaluation_errors_total'), 0);
      await tryFlawedObject(cluster);
      t.equal(await calls(), before + 1);
    });

    t.test(
      'a field that storage would lose is denied, and what is stored already keeps working',
      async (t) => {
        const old = objectOf({ size: text, file: text });
        const holding = (name, size = 'a') =>
          widget({ size, file: 'values.yaml' }, 'v1beta1', 'Widget', name);
        await cluster.define(crd({ v1beta1: old }));
        await succeed(cluster.send(['create'], holding('stored')));
        await succeed(helm('install', 'held', cluster.chart({ 'templates/widget.yaml': holding('held') })));
        await cluster.define(crd({ v1beta1: old, v1: objectOf({ size: text, bare: { type: 'object' } }) }));
        await until(
          'the rule',
          async () => (await cluster.send(['create', '--dry-run=server'], holding('new'))).code,
        );

        t.strictSame(
          (await entries())[2].rules.map(({ resources }) => resources),
          [['widgets']],
        );
        const lost = {
          code: 1,
          stderr: 'spec.file: lost on storage, since the storage version v1 does not declare it',
        };
        t.match(await cluster.send(['create'], holding('new')), lost);
        t.match(await cluster.send(['apply', '--server-side'], holding('new')), lost);
        t.match(await cluster.send(['apply', '--server-side'], widget({ bare: { key: 'a' } })), {
          code: 1,
          stderr: 'spec.bare.key: undeclared field',
        });

        const stored = 'widgets.v1beta1.example.com/stored';
        t.match(await cluster.kubectl(['patch', stored, '--type=merge', '--patch={"spec":{"size":"b"}}']), {
          code: 0,
          stderr: /^$/,
        });
        t.equal((await cluster.kubectl(['delete', stored])).code, 0);
        await succeed(
          helm(
            'upgrade',
            'held',
            cluster.chart({ 'templates/widget.yaml': widget({ size: 'b' }, 'v1beta1', 'Widget', 'held') }),
          ),
        );
        t.match(await helm('rollback', 'held', '1'), { code: 0, stderr: 'spec.file: lost on storage' });
      },
    );
  });
}

t.test('with fieldgate stopped', needs, async (t) => {
  const cluster = await clusterFor(t);
  await cluster.namespace('fieldgate');
  const chart = cluster.chart({ 'templates/service.yaml': service() });
  const untilBlocked = () =>
    until('a failing webhook', () =>
      tryFlawedObject(cluster).then(
        () => false,
        () => true,
      ),
    );
  const untilOpen = () => until('no webhook', () => tryFlawedObject(cluster));

  t.test('deploys go on under Ignore', async (t) => {
    await succeed(cluster.helm(['install', 'fieldgate', CHART, HERE]));
    await until(
      'a call',
      async () =>
        (await tryFlawedObject(cluster)) && cluster.metric('apiserver_admission_webhook_fail_open_count'),
    );
    t.equal((await cluster.helm(['install', 'shop', chart, await cluster.namespace('shop')])).code, 0);
    await succeed(cluster.helm(['uninstall', 'fieldgate', HERE]));
  });

  for (const version of ['3.19', '4.2']) {
    t.test(
      `Helm ${version} upgrades the released chart with --reuse-values, to what an install gives`,
      async (t) => {
        const helm = (command, ...args) =>
          succeed(cluster.helm([...command.split(' '), 'fieldgate', HERE, ...args], version));
        const own =
          '--set=mode=audit,webhook.timeoutSeconds=8,rbac.readGroups={example.com},rules.missing-required=warning';
        await helm('install', CHART, own);
        const installed = await helm('get manifest');
        await helm('uninstall');
        await helm('install', 'test/fixtures/released-chart.tgz', own);
        await helm('upgrade', CHART, '--reuse-values');
        t.equal(await helm('get manifest'), installed);
        const { webhooks } = await cluster.get('validatingwebhookconfiguration/fieldgate');
        t.strictSame(
          webhooks.map(({ timeoutSeconds }) => timeoutSeconds),
          [15, 8, 8],
        );
        await helm('uninstall');
      },
    );

    t.test(`under Fail, Helm ${version} can still upgrade and uninstall it`, async (t) => {
      const helm = (...args) => cluster.helm(args, version);
      await succeed(helm('install', 'fieldgate', CHART, HERE, '--set=webhook.failurePolicy=Fail'));
      await untilBlocked();
      t.match(await helm('install', 'other', chart), { code: 1, stderr: 'failed calling webhook' });
      t.equal(
        (
          await helm(
            'upgrade',
            'fieldgate',
            CHART,
            HERE,
            '--reuse-values',
            '--set=commonLabels.team=platform',
          )
        ).code,
        0,
      );
      t.equal((await cluster.apply(configMap(), '--namespace=kube-system', '--dry-run=server')).code, 0);

      const patch = [0, 1, 2].map((index) => ({
        op: 'replace',
        path: `/webhooks/${index}/failurePolicy`,
        value: 'Ignore',
      }));
      await succeed(
        cluster.kubectl([
          'patch',
          'validatingwebhookconfiguration/fieldgate',
          '--type=json',
          `--patch=${JSON.stringify(patch)}`,
        ]),
      );
      await untilOpen();
      const upgrade = (...flags) =>
        helm('upgrade', 'fieldgate', CHART, HERE, '--set=webhook.failurePolicy=Fail', ...flags);
      if (version === '4.2') t.match((await upgrade()).stderr, 'conflict', 'after a hand patch');
      await succeed(version === '4.2' ? upgrade('--force-conflicts') : upgrade());
      await untilBlocked();
      t.equal((await helm('uninstall', 'fieldgate', HERE)).code, 0);
      await untilOpen();
    });
  }

  t.test(
    'under Fail, its record can live in another namespace, and its HelmRelease can be changed',
    async (t) => {
      const flux = await cluster.namespace('flux-system');
      const helmRelease = (name) => ({
        apiVersion: 'helm.toolkit.fluxcd.io/v2',
        kind: 'HelmRelease',
        metadata: { name },
      });
      const definition = crd({ v2: objectOf({}) }, 'HelmRelease', { group: 'helm.toolkit.fluxcd.io' });
      await cluster.define({ ...definition, metadata: { name: 'helmreleases.helm.toolkit.fluxcd.io' } });
      // As with Flux's storageNamespace: the objects go to one namespace, and the record to another.
      const stored = async (...flags) => {
        const args = [
          'template',
          'fieldgate',
          CHART,
          HERE,
          '--skip-tests',
          '--kube-version=1.34.0',
          '--set=webhook.failurePolicy=Fail',
        ];
        return cluster.chart({ 'templates/all.yaml': await succeed(cluster.helm([...args, ...flags])) });
      };
      await succeed(cluster.helm(['install', 'fieldgate', await stored(), flux]));
      await untilBlocked();
      t.equal((await cluster.helm(['upgrade', 'fieldgate', await stored('--set=mode=audit'), flux])).code, 0);
      t.equal((await cluster.apply(helmRelease('fieldgate'), flux)).code, 0);
      t.equal((await cluster.apply(helmRelease('other'), flux)).code, 1);
      t.equal((await cluster.helm(['uninstall', 'fieldgate', flux])).code, 0);
      await untilOpen();
    },
  );

  t.test('deploy/ protects the cluster, and under Fail can be applied again and deleted', async (t) => {
    await succeed(cluster.kubectl(['apply', '--kustomize=deploy']));
    const replicas = await runDeployment(t, cluster);
    t.ok(await untilProtected(cluster));
    await replicas.stop();

    const objects = loadAll(await succeed(cluster.kubectl(['kustomize', 'deploy'])));
    for (const entry of objects.at(-1).webhooks) entry.failurePolicy = 'Fail';
    const list = (revision) => ({
      apiVersion: 'v1',
      kind: 'List',
      items: objects.map((object) => ({
        ...object,
        metadata: { ...object.metadata, labels: { ...object.metadata.labels, revision } },
      })),
    });
    await succeed(cluster.apply(list('a')));
    await untilBlocked();
    t.match(await cluster.apply(list('b')), { code: 0, stderr: /^$/ });
    t.equal((await cluster.kubectl(['delete', '--kustomize=deploy', '--wait=false'])).code, 0);
    t.equal(await untilOpen(), 'allowed');
  });
});

t.test('with an existing Secret and listed kinds', needs, async (t) => {
  const cluster = await clusterFor(t);
  await cluster.namespace('fieldgate');
  const authority = await createAuthority();
  const issue = async () => {
    const { cert, key } = await createServingPair(authority, ['fieldgate.fieldgate.svc']);
    const stringData = { 'tls.crt': cert, 'tls.key': key };
    await succeed(
      cluster.apply(
        {
          apiVersion: 'v1',
          kind: 'Secret',
          type: 'kubernetes.io/tls',
          metadata: { name: 'own' },
          stringData,
        },
        HERE,
      ),
    );
    return new X509Certificate(cert).serialNumber;
  };
  await issue();
  const values = {
    tls: { source: 'secret', secret: { name: 'own', caBundle: authority.cert } },
    webhook: { objectKinds: [{ apiGroups: ['example.com'], resources: ['widgets'] }] },
  };
  writeFileSync(join(cluster.folder, 'values.json'), JSON.stringify(values));
  await succeed(
    cluster.helm(['install', 'fieldgate', CHART, HERE, `--values=${cluster.folder}/values.json`]),
  );
  const { pods } = await runDeployment(t, cluster);
  await untilProtected(cluster);

  const rights = await succeed(
    cluster.kubectl(['auth', 'can-i', '--list', HERE, '--as=system:serviceaccount:fieldgate:fieldgate']),
  );
  t.notMatch(rights, /secrets|validatingwebhookconfigurations/);

  const requests = steadily(() => tryFlawedObject(cluster));
  const serial = await issue();
  for (const pod of pods) {
    await pod.syncVolumes();
    await until('the new certificate', async () => (await servedCertificate(pod)).serialNumber === serial);
  }
  t.strictSame(
    Object.keys(await requests.stop()),
    ['denied'],
    'a new certificate is loaded with no request lost',
  );
});
