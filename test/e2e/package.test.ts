import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { send } from '../../tools/cluster/https.js';
import { freePort, run, start, succeed, until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf, reviewOf } from '../../tools/releases.js';
import { fakeApi } from '../support/fake-api.js';
import { needsNamespace } from '../support/namespace.js';
import { scratchFolder } from '../support/scratch.js';
import { crd, objectOf, service, stream, text, widget } from '../support/samples.js';

const size = { ...text, pattern: '^a$' };
const input = stream(crd({ v1: objectOf({ size }) }), widget({ size: 'b' }), service({ someFake: 1 }));

t.test('the packed package, with no node_modules', async (t) => {
  const cwd = scratchFolder(t);
  const [{ filename, files }] = JSON.parse(
    await succeed(run('npm', ['pack', '--json', '--ignore-scripts', `--pack-destination=${cwd}`])),
  );
  t.strictSame(
    files.map(({ path }) => path).filter((path) => !path.startsWith('dist/')),
    ['LICENSE', 'README.md', 'package.json'],
  );
  await succeed(run('tar', ['-xzf', filename, '--strip-components=1', 'package/dist'], { cwd }));
  const bin = join(cwd, 'dist/main.js');

  t.test('checks', async (t) => {
    t.match(await run(bin, ['check', '-'], { cwd, input }), { code: 1, stdout: 'it must match ^a$' });
  });

  t.test('refuses an older Node, with the status of a failure', async (t) => {
    const script =
      "Object.defineProperty(process.versions, 'node', { value: '24.0.0' }); require('./dist/main.js')";
    const result = await run(process.execPath, ['--eval', script, 'check', '-'], { cwd });
    t.match(result, { code: 2, stderr: 'needs Node 26 or later' });
  });

  t.test('loads no heavy library for a small check', async (t) => {
    const script = `
      require('./dist/main.js');
      process.on('exit', () => console.error(Object.keys(require.cache).map((file) => path.basename(file)).join()));`;
    const { stderr } = await run(process.execPath, ['--eval', script, 'check', '-'], {
      cwd,
      input: stream(service()),
    });
    t.strictSame(stderr.trim().split(',').sort(), [
      'cli.js',
      'commander.js',
      'fastest-levenshtein.js',
      'ignore.js',
      'js-yaml.js',
      'main.js',
      'p-limit.js',
    ]);
  });

  t.test('bundles what package.json lists under dependencies, and nothing else', async (t) => {
    const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
    const shipped = Object.entries(packages)
      .filter(([, { dev }]) => !dev)
      .map(([folder, { version }]) => `${folder.split('node_modules/').at(-1)} ${version}`);
    const licences = readFileSync(join(cwd, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8');
    const bundled = [...licences.matchAll(/^== (\S+ \S+)/gm)].map(([, library]) => library);
    t.strictSame(
      bundled.filter((library) => !shipped.includes(library)),
      [],
    );
    t.strictSame(
      Object.keys(packages[''].dependencies).filter(
        (name) => !bundled.some((it) => it.startsWith(`${name} `)),
      ),
      [],
    );
  });

  t.test('talks to a cluster', async (t) => {
    const fake = await fakeApi(t);
    fake.intercept(() => ({ status: 403 }));
    const result = await run(bin, ['scan', `--kubeconfig=${fake.kubeconfig}`], { cwd });
    t.match(result, { code: 2, stderr: 'the API server answered 403 Forbidden' });
  });

  t.test("uses a pod's service account", await needsNamespace('--mount'), async (t) => {
    const fake = await fakeApi(t);
    const account = join(cwd, 'run/secrets/kubernetes.io/serviceaccount');
    mkdirSync(account, { recursive: true });
    writeFileSync(join(account, 'token'), 'of-the-pod');
    writeFileSync(join(account, 'ca.crt'), fake.cluster['certificate-authority-data'], 'base64');
    const { hostname, port } = new URL(fake.url);
    const env = {
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
      KUBECONFIG: '',
      HOME: undefined,
    };
    const inPod = [
      '--map-root-user',
      '--mount',
      'sh',
      '-c',
      'mount -n --bind run /var/run && exec "$0" scan',
      bin,
    ];
    t.match(await run('unshare', inPod, { cwd, env }), {
      stderr: `using context in-cluster (${fake.url})\n`,
    });
    t.equal(fake.requests[0].headers.authorization, 'Bearer of-the-pod');
  });

  t.test('serves, and its workers have the configuration', async (t) => {
    writeFileSync(join(cwd, 'config.yaml'), 'rules: { undeclared-field: "off" }');
    const port = await freePort();
    const flags = ['--offline', '--config=config.yaml', `--port=${port}`, '--metrics-port=0'];
    const server = start(bin, ['serve', ...flags], { cwd });
    const review = reviewOf(recordOf(releaseOf(input)));
    const answer = await until('the server', () =>
      send(`https://127.0.0.1:${port}/validate`, { rejectUnauthorized: false }, review),
    );
    t.match(answer.text, 'it must match ^a$');
    t.notMatch(answer.text, 'someFake');
    t.match(await server.stop(), { code: 0, stderr: /^$/ });
  });
});
