import { once } from 'node:events';
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { AS_IN_IMAGE, fieldgate } from '../../tools/cluster/fieldgate.js';
import { recordOf, releaseOf } from '../../tools/releases.js';
import { fakeApi, kubeconfigOf } from '../support/fake-api.js';
import { configMap, stream } from '../support/samples.js';

const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const FINDING = 'release default/app-0: error: ConfigMap settings-of-the-app: someFake: undeclared field';
const flawed = { ...configMap('settings-of-the-app'), someFake: 1 };

/** A cluster with a release for each manifest. It publishes no schemas, so `scan` is given the bundled ones. */
async function clusterWith(t, manifests) {
  const fake = await fakeApi(t);
  fake.serve('/version', { major: '1', minor: '33+' });
  for (const path of ['/apis', '/api/v1/configmaps', WEBHOOKS]) fake.serve(path, {});
  const deployed = (manifest, index) =>
    releaseOf(manifest, { name: `app-${index}`, info: { status: 'deployed' } });
  fake.collection(
    '/api/v1/secrets',
    manifests.map(deployed).map((release) => recordOf(release)),
  );
  const args = ['scan', `--kubeconfig=${fake.kubeconfig}`, '--kube-version=1.34'];
  const install = (...namespaces) => {
    const entryIn = (namespace) => ({ clientConfig: { service: { namespace, name: 'gate' } } });
    fake.serve(WEBHOOKS, { items: namespaces.map((namespace) => ({ webhooks: [entryIn(namespace)] })) });
  };
  const configure = (namespace, text) =>
    fake.serve(`/api/v1/namespaces/${namespace}/configmaps/gate`, { data: { 'fieldgate.yaml': text } });
  const scan = (more = [], options?) => fieldgate([...args, ...more], options);
  return { fake, args, scan, install, configure };
}

t.test('it names the cluster, which --context chooses', async (t) => {
  const { fake, scan } = await clusterWith(t, [stream(flawed)]);
  const content = { ...kubeconfigOf('staging', fake.cluster, {}), 'current-context': 'production' };
  writeFileSync(fake.kubeconfig, JSON.stringify(content));
  const { code, stdout, stderr } = await scan(['--context=staging']);
  t.strictSame([code, stderr.split('\n')[0]], [1, `using context staging (${fake.url})`]);
  t.match(stdout, FINDING);
});

t.test('it outlasts a server that sheds every other request', async (t) => {
  const { fake, scan } = await clusterWith(t, [stream(flawed)]);
  fake.intercept(() => (fake.requests.length % 2 === 1 ? { status: 429 } : undefined));
  t.match(await scan(), { code: 1, stdout: '1 object checked: 1 error, 0 warnings\n' });
});

t.test('it goes by the installed configuration, unless one is given', async (t) => {
  const { fake, scan, install, configure } = await clusterWith(t, [stream(flawed)]);
  install('a');
  configure('a', 'exemptions: [{ path: someFake, reason: old }]');
  t.match(await scan(), {
    code: 0,
    stdout: '1 exempt',
    stderr: 'using the configuration in ConfigMap a/gate\n',
  });
  t.match(await scan(['--output=exemptions']), { code: 0, stdout: 'reason: "old"' });
  t.match(await scan(['--config=/dev/null']), { code: 1, stdout: FINDING });

  configure('a', 'rules: { newer-rule: error }');
  t.match(await scan(), { code: 2, stderr: 'fieldgate: ConfigMap a/gate: rules.newer-rule: unknown key' });
  configure('b', '');
  install('a', 'b');
  t.match(await scan(), { code: 2, stderr: 'a/gate and b/gate each configure a fieldgate' });

  fake.intercept(({ path }) => (path === WEBHOOKS ? { status: 403 } : undefined));
  t.match(await scan(), { code: 1, stdout: FINDING, stderr: '403 Forbidden; using the default levels' });
  t.match(await scan(['--output=exemptions']), { code: 2, stdout: /^$/, stderr: 'give it with --config' });
});

t.test('it previews no downgrade', async (t) => {
  const { scan } = await clusterWith(t, []);
  t.match(await scan(['--kube-version=1.32']), {
    code: 2,
    stderr: 'fieldgate: --kube-version 1.32 is older than the cluster, which runs 1.33\n',
  });
});

t.test('it keeps no release in memory', async (t) => {
  const manifest = `${stream(flawed)}# ${'.'.repeat(4_000_000)}\n`;
  const { scan } = await clusterWith(t, Array(40).fill(manifest));
  t.match(await scan([], { env: { NODE_OPTIONS: '--max-old-space-size=80' } }), {
    code: 1,
    stdout: '40 objects checked: 40 errors',
  });
});

t.test('a closed standard error does not change the exit status', async (t) => {
  const { args } = await clusterWith(t, [stream(configMap())]);
  const statusOf = async (...more) => {
    const options = { stdio: ['ignore', 'ignore', 'pipe'], env: { ...process.env, NODE_OPTIONS: '' } };
    const child = spawn(process.execPath, [AS_IN_IMAGE.at(-1), ...args, ...more], options);
    child.stderr.destroy();
    return (await once(child, 'exit'))[0];
  };
  t.strictSame([await statusOf(), await statusOf('--namespace=none'), await statusOf('--odd')], [0, 2, 2]);
});
