import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CHART, fieldgate, tryFlawedObject } from '../../tools/cluster/fieldgate.js';
import { freePort, succeed, until } from '../../tools/cluster/processes.js';
import { recordOf, releaseOf } from '../../tools/releases.js';
import { clusterFor } from '../support/cluster.js';
import { needsCluster } from '../support/needs.js';
import { runDeployment } from '../support/node.js';
import { configMap, crd, objectOf, service, stream, text, widget, withMetadata } from '../support/samples.js';

const RELEASES = 200;
const PLANTED = [7, 64, 199];

t.test('scan and check --cluster on a real API server', await needsCluster(), async (t) => {
  const cluster = await clusterFor(t);
  const file = (name, content) => {
    writeFileSync(join(cluster.folder, name), content);
    return join(cluster.folder, name);
  };
  const scan = (...args) => fieldgate(['scan', `--kubeconfig=${cluster.kubeconfig}`, ...args]);
  const findings = async (...args) => {
    const { findings: found, unchecked } = JSON.parse((await scan('--output=json', ...args)).stdout);
    return [
      ...found.map((f) => `${f.rule} ${f.release} ${f.name} ${f.path}`),
      ...unchecked.map((u) => `${u.name}: ${u.reason}`),
    ].sort();
  };
  const chartWith = (spec) =>
    cluster.chart({ 'templates/service.yaml': service(spec, '{{ .Release.Name }}') });
  const apps = await cluster.namespace('apps');
  const helm = (...args) => cluster.helm([...args, apps], '3.19');

  t.test(
    'it finds the planted mistakes among 200 releases, and its exemptions excuse just those',
    async (t) => {
      const [sound, flawed] = [chartWith({}), chartWith({ someFake: true })];
      const indexes = Array.from({ length: RELEASES }).keys();
      await Promise.all(
        [0, 1].map(async () => {
          for (const index of indexes)
            await succeed(helm('install', `app-${index}`, PLANTED.includes(index) ? flawed : sound));
        }),
      );
      await succeed(helm('upgrade', 'app-1', flawed));
      await succeed(helm('upgrade', 'app-1', sound));
      await succeed(cluster.apply({ ...configMap(), dta: {} }, apps));

      const planted = PLANTED.map((index) => `undeclared-field app-${index} app-${index} spec.someFake`);
      t.strictSame(await findings(), [...planted, 'undeclared-field null settings dta'].sort());
      t.match(await scan(), {
        code: 1,
        stdout: 'release apps/app-7: error: Service app-7 (web/templates/service.yaml): spec.someFake',
      });
      t.equal((await scan('--namespace=default')).code, 0);

      const values = file('exemptions.yaml', (await scan('--output=exemptions')).stdout);
      t.match(await scan(`--config=${values}`), { code: 0, stdout: '0 errors, 0 warnings, 4 exempt' });
      await succeed(
        cluster.helm([
          'install',
          'fieldgate',
          CHART,
          await cluster.namespace('fieldgate'),
          `--values=${values}`,
        ]),
      );
      t.match(await scan(), { code: 0, stdout: '0 errors, 0 warnings, 4 exempt' }, 'as installed');
      const replicas = await runDeployment(t, cluster);
      await until('a denial', async () => (await tryFlawedObject(cluster)) === 'denied');
      for (const index of PLANTED) t.equal((await helm('upgrade', `app-${index}`, flawed)).code, 0);
      t.equal((await cluster.apply({ ...configMap('settings', { a: 'b' }), dta: {} }, apps)).code, 0);
      t.match(await helm('upgrade', 'app-7', chartWith({ someFake: true, other: 1 })), {
        code: 1,
        stderr: /1 error[^]*spec\.other/,
      });
      t.equal((await helm('upgrade', 'app-8', flawed)).code, 1);
      await succeed(cluster.helm(['uninstall', 'fieldgate', '--namespace=fieldgate']));
      await replicas.stop();
    },
  );

  t.test('with --crds it names what a CRD upgrade would drop', async (t) => {
    const old = objectOf({ size: text, file: text });
    const here = await cluster.namespace('preview');
    await cluster.define(crd({ v1beta1: old }));
    await succeed(cluster.send(['create', here], widget({ file: 'a' }, 'v1beta1', 'Widget', 'uses')));
    await succeed(cluster.send(['create', here], widget({ size: 'a' }, 'v1beta1', 'Widget', 'fine')));
    const release = releaseOf(stream(widget({ file: 'a' }, 'v1beta1')), {
      namespace: 'preview',
      info: { status: 'deployed' },
    });
    await succeed(cluster.send(['create'], recordOf(release)));
    const preview = (versions) => findings(here, `--crds=${file('new.yaml', stream(crd(versions)))}`);

    t.strictSame(await findings(here), []);
    t.strictSame(await preview({ v1beta1: old, v1: objectOf({ size: text }) }), [
      'lost-on-storage null uses spec.file',
      'lost-on-storage shop one spec.file',
    ]);
    t.strictSame(await preview({ v1: objectOf({ size: text }) }), [
      'fine: it is stored as v1beta1, which the new CRD does not serve',
      'one: example.com/v1beta1 is not served; this kind has v1',
      'undeclared-field null uses spec.file',
      'uses: it is stored as v1beta1, which the new CRD does not serve',
    ]);
  });

  t.test('check --cluster goes by the live CRD', async (t) => {
    const input = stream(withMetadata(widget({ sise: 'a' }, 'v1beta1'), { name: 'live' }), service());
    t.match(
      await fieldgate(['check', '-', '--cluster'], { input, env: { KUBECONFIG: cluster.kubeconfig } }),
      {
        code: 1,
        stdout:
          'stdin:2: error: Widget live: spec.sise: undeclared field; did you mean "size"? [undeclared-field]\n2 objects checked',
      },
    );
  });

  t.test('what it may not read is unchecked', async (t) => {
    await succeed(cluster.kubectl(['create', 'serviceaccount', 'nobody']));
    const kubeconfig = cluster.writeKubeconfig(await cluster.token('nobody', 'default'));
    t.match(await fieldgate(['scan', `--kubeconfig=${kubeconfig}`, apps]), {
      code: 2,
      stdout: 'apps: unchecked: cannot list Helm releases in secrets: the API server answered 403 Forbidden',
    });
  });

  t.test('an unreachable cluster or a mistyped namespace gives its cause and status 2', async (t) => {
    const port = await freePort();
    const closed = `--kubeconfig=${cluster.writeKubeconfig('none', port)}`;
    const failure = (port, cause) => ({
      code: 2,
      stdout: '',
      stderr: `using context local (https://127.0.0.1:${port})\nfieldgate: ${cause}\n`,
    });
    const refused = failure(port, 'the API server cannot be reached: ECONNREFUSED');
    t.strictSame(await fieldgate(['scan', closed]), refused);
    t.strictSame(await fieldgate(['check', '-', '--cluster', closed], { input: stream(service()) }), refused);
    t.strictSame(await scan('--namespace=aps'), failure(cluster.port, 'namespace aps does not exist'));
  });
});
