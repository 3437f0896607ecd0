import t from 'tap';
import { findProgram } from '../../tools/cluster/programs.js';
import { run, succeed } from '../../tools/cluster/processes.js';
import { clusterFor, protect } from '../support/cluster.js';
import { needsCluster } from '../support/needs.js';
import { configMap, crd, deployment, hook, objectOf, service, text, widget } from '../support/samples.js';

const HELMS = ['3.9', '3.19', '4.2'];

const denial = (path, file = 'service', object = 'Service web') =>
  `admission webhook "releases.fieldgate.dev" denied the request: release shop (chart web 1.4.0): 1 error, nothing was applied
  web/templates/${file}.yaml: ${object}
    ${path}`;

t.test('Helm against a real API server', await needsCluster(...HELMS.map((v) => `helm ${v}`)), async (t) => {
  const cluster = await clusterFor(t);
  await protect(t, cluster);
  const chartWith = (spec, data = {}) =>
    cluster.chart({
      'templates/service.yaml': service(spec),
      'templates/settings.yaml': configMap('settings', data),
      'templates/setup.yaml': hook(configMap('setup', data), 'pre-install,pre-upgrade'),
    });
  const contents = async (namespace) => (await cluster.get('services,configmaps,secrets', namespace)).items;

  for (const version of HELMS) {
    const id = version.replace('.', '-');
    const helm = (...args) => cluster.helm(args, version);

    t.test(
      `with Helm ${version}, an undeclared field stops a release before anything is applied`,
      async (t) => {
        const namespace = await cluster.namespace(`deny-${id}`);
        const history = async () =>
          JSON.parse(await succeed(helm('history', 'shop', namespace, '--output=json'))).map(
            ({ status }) => status,
          );

        const install = await helm('install', 'shop', chartWith({ someFake: true }), namespace);
        t.match(install, { code: 1, stderr: denial('spec.someFake: undeclared field') });
        t.strictSame(await contents(namespace), []);

        await succeed(helm('install', 'shop', chartWith({}), namespace));
        const before = await contents(namespace);
        const upgrade = await helm(
          'upgrade',
          'shop',
          chartWith({ someFake: true }, { new: 'value' }),
          namespace,
        );
        t.match(upgrade, { code: 1, stderr: denial('spec.someFake: undeclared field') });
        t.strictSame(await contents(namespace), before);
        t.strictSame(await history(), ['deployed']);

        await succeed(helm('upgrade', 'shop', chartWith({}, { new: 'value' }), namespace));
        await succeed(helm('rollback', 'shop', '1', namespace));
        t.strictSame(await history(), ['superseded', 'superseded', 'deployed']);
        t.equal((await helm('uninstall', 'shop', namespace)).code, 0);
      },
    );

    t.test(`with Helm ${version}, audit warns and off says nothing`, async (t) => {
      // Helm 4's server-side apply would refuse the field by itself, halfway through.
      const flags = version === '4.2' ? ['--server-side=false'] : [];
      const install = async (mode) => {
        const namespace = await cluster.namespace(`${mode}-${id}`, { 'fieldgate/mode': mode });
        return helm('install', 'shop', chartWith({ someFake: true }), namespace, ...flags);
      };
      const warning =
        'fieldgate: Service web: spec.someFake: undeclared field (web/templates/service.yaml line 1)';
      t.match(await install('audit'), { code: 0, stderr: warning });
      const off = await install('off');
      t.equal(off.code, 0);
      t.notMatch(off.stderr, 'fieldgate:');
    });

    t.test(`with Helm ${version}, a CRD from crds/ counts at once`, async (t) => {
      const kind = `Fresh${version.replace('.', '')}`;
      const chart = cluster.chart({
        'crds/crd.yaml': crd({ v1: objectOf({ size: text }) }, kind),
        'templates/widget.yaml': widget({ sise: 'large' }, 'v1', kind),
      });
      const { stderr } = await helm('install', 'shop', chart, await cluster.namespace(`crds-${id}`));
      t.match(stderr, denial('spec.sise: undeclared field; did you mean "size"?', 'widget', `${kind} one`));
    });
  }

  const helm = (...args) => cluster.helm(args, '3.19');

  t.test('a release that went in under audit can be rolled back to under deny', async (t) => {
    const namespace = await cluster.namespace('rollback', { 'fieldgate/mode': 'audit' });
    await succeed(helm('install', 'shop', chartWith({ someFake: true }), namespace));
    await succeed(cluster.kubectl(['label', 'namespace', 'rollback', 'fieldgate/mode-']));
    await succeed(helm('upgrade', 'shop', chartWith({}), namespace));
    t.equal((await helm('rollback', 'shop', '1', namespace)).code, 0);
    t.equal((await helm('uninstall', 'shop', namespace)).code, 0);
  });

  t.test('a hook that runs can deny, and a test hook only warns', async (t) => {
    const namespace = await cluster.namespace('hooks');
    const install = (events) =>
      helm(
        'install',
        'shop',
        cluster.chart({ 'templates/service.yaml': hook(service({ someFake: 1 }), events) }),
        namespace,
      );
    t.match(await install('post-install'), { code: 1, stderr: denial('spec.someFake') });
    t.match(await install('test'), { code: 0, stderr: 'fieldgate: Service web: spec.someFake' });
  });

  t.test('the ConfigMap driver and kind: List are covered', async (t) => {
    const chart = cluster.chart({
      'templates/service.yaml': { apiVersion: 'v1', kind: 'List', items: [service({ someFake: 1 })] },
    });
    const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: cluster.folder, HELM_DRIVER: 'configmap' };
    // Helm checks a List by itself, unless it is told not to.
    const args = [
      'install',
      'shop',
      chart,
      await cluster.namespace('driver'),
      '--disable-openapi-validation',
    ];
    t.match(await run(await findProgram('helm', '3.19'), args, { env }), {
      code: 1,
      stderr: denial('spec.someFake'),
    });
  });

  t.test('two Service ports of one name are denied before anything is applied', async (t) => {
    const namespace = await cluster.namespace('ports');
    const chart = chartWith({
      ports: [
        { name: 'tcp', port: 1 },
        { name: 'tcp', port: 2 },
      ],
    });
    t.match(
      (await helm('install', 'shop', chart, namespace)).stderr,
      denial('spec.ports[1].name: duplicate entry'),
    );
    t.strictSame(await contents(namespace), []);
  });

  t.test('a repeated env name is denied under server-side apply, and is a warning without it', async (t) => {
    const namespace = await cluster.namespace('env');
    const chart = cluster.chart({
      'templates/app.yaml': deployment({ env: [{ name: 'A' }, { name: 'A' }] }),
    });
    const finding =
      'spec.template.spec.containers[0].env[1].name: duplicate entry; item [0] has the same name';
    t.match(
      (await cluster.helm(['install', 'shop', chart, namespace], '4.2')).stderr,
      denial(finding, 'app', 'Deployment web'),
    );
    t.match(await helm('install', 'shop', chart, namespace), {
      code: 0,
      stderr: `fieldgate: Deployment web: ${finding}`,
    });
  });

  t.test("an upgrade that needs the chart's newer CRD says so", async (t) => {
    const namespace = await cluster.namespace('old-crd');
    const chart = (properties, spec) =>
      cluster.chart({
        'crds/crd.yaml': crd({ v1: objectOf(properties) }, 'Aged'),
        'templates/widget.yaml': widget(spec, 'v1', 'Aged'),
      });
    await succeed(helm('install', 'shop', chart({ size: text }, { size: 'a' }), namespace));
    const { stderr } = await helm(
      'upgrade',
      'shop',
      chart({ size: text, colour: text }, { colour: 'a' }),
      namespace,
    );
    t.match(
      stderr,
      "spec.colour: undeclared field; the chart's crds/ declares it, but Helm never upgrades a CRD",
    );
  });

  t.test('a mistyped value draws a warning, and the values of a subchart do not', async (t) => {
    const chart = cluster.chart({
      'values.yaml': 'replicaCount: 1',
      'templates/settings.yaml': JSON.stringify(
        configMap('settings', { count: '{{ .Values.replicaCount }}' }),
      ),
      'charts/cache/Chart.yaml': 'apiVersion: v2\nname: cache\nversion: 1.0.0',
      'charts/cache/templates/settings.yaml': JSON.stringify(
        configMap('cache', { size: '{{ .Values.size }}' }),
      ),
    });
    const { code, stderr } = await helm(
      'install',
      'shop',
      chart,
      '--set=replicaCont=2,cache.size=3',
      await cluster.namespace('values'),
    );
    t.equal(code, 0);
    t.strictSame(
      stderr.match(/fieldgate: .*/g)?.map((line) => line.replace(/\\|"$/g, '')),
      ['fieldgate: values: replicaCont: the chart does not use this value; did you mean "replicaCount"?'],
    );
  });
});
