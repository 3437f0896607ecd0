import t from 'tap';
import { succeed } from '../../tools/cluster/processes.js';
import { HELMS } from '../support/deploys.js';
import { needsCluster } from '../support/needs.js';
import { job, login, nodePort, pluginStories, SECRET } from '../support/plugin-stories.js';
import {
  configMap,
  crd,
  deployment,
  hook,
  objectOf,
  service,
  text,
  widget,
  withMetadata,
} from '../support/samples.js';

t.test("the dry run follows Helm's writes", await needsCluster('helm 4.2', 'helm 3.9'), async (t) => {
  const { cluster, grant, chartOf, helm, plugin, foretold } = await pluginStories(t);

  for (const version of ['3.9', ...HELMS])
    t.test(`Helm ${version}: all refusals come in one run, each where it was written`, async (t) => {
      const here = await cluster.namespace(`all-${version.replace('.', '')}`);
      await succeed(helm(version, chartOf([login()]), here));
      const chart = cluster.chart({
        'templates/login.yaml': `apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\ntype: example.com/login\nstringData:\n  password: ${SECRET}\n`,
        'templates/web.yaml':
          'apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  type: NodePort\n  ports:\n    - port: 80\n      nodePort: {{ .Values.port }}\n',
        'production.yaml': '# Production\nport: 30001\n',
      });
      const result = await plugin(
        version,
        chart,
        here,
        '-f',
        `${chart}/production.yaml`,
        '--dry-run',
        '-o',
        'table',
      );
      t.equal(
        result.stdout.replaceAll(chart, 'web'),
        'web/templates/login.yaml:5: error: Secret login (web/templates/login.yaml): type: refused by the server: invalid value; field is immutable [refused-by-server]\n' +
          'web/production.yaml:2: error: Service web (web/templates/web.yaml): spec.ports[0].nodePort: refused by the server: invalid value; provided port is already allocated (your values: port) [refused-by-server]\n' +
          '2 objects checked: 2 errors, 0 warnings\n',
      );
      t.equal(result.code, 1);
    });

  for (const version of HELMS) {
    const space = (name, labels?) => cluster.namespace(`${name}-${version[0]}`, labels);

    t.test(`Helm ${version}: a node port that an earlier write frees is no error`, async (t) => {
      const [here, port] = [await space('freed'), 30100 + Number(version[0])];
      await succeed(helm(version, chartOf([nodePort('a', port)]), here));
      t.match(
        await foretold(t, version, chartOf([service({ type: 'ClusterIP' }, 'a'), nodePort('b', port)]), here),
        [/^note: Service b: .*it depends on Service a$/],
      );
    });

    t.test(`Helm ${version}: an install is rendered with the kinds of its crds/`, async (t) => {
      const kind = `Own${version[0]}`;
      const own = `{{ if .Capabilities.APIVersions.Has "example.com/v1/${kind}" }}\n${JSON.stringify(widget({ size: 1 }, 'v1', kind))}\n{{ end }}`;
      const chart = chartOf([widget({ size: 'a' }, 'v1', kind, 'sound'), own], {
        'charts/operator/Chart.yaml': 'apiVersion: v2\nname: operator\nversion: 1.0.0\n',
        'charts/operator/crds/own.yaml': crd({ v1: objectOf({ size: text }) }, kind),
      });
      // Without --wait, Helm 4 may render before the cluster serves the kind.
      const errors = (await foretold(t, version, chart, await space('crds'), '--wait')).filter((line) =>
        line.startsWith('error'),
      );
      t.match(errors, [new RegExp(`^error: ${kind} one: spec.size: expected a string`)]);
    });

    t.test(`Helm ${version}: a Service that loses its port is an error`, async (t) => {
      const here = await space('portless');
      await succeed(helm(version, chartOf([service()]), here));
      // Helm 3 fails on the first before it sends anything.
      for (const ports of [[{ name: 'http' }], []])
        t.match(
          (await foretold(t, version, chartOf([service({ ports })]), here)).join('\n'),
          /^error: Service web: spec.ports/m,
        );
    });

    t.test(`Helm ${version}: what Helm deletes is tried, and stays`, async (t) => {
      const here = await space('deletions');
      const asDeployer = [here, '--kube-as-user=deployer'];
      await grant(
        here,
        { apiGroups: [''], resources: ['secrets'], verbs: ['*'] },
        { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list', 'watch', 'create', 'patch'] },
      );
      const kept = withMetadata(configMap('kept'), { annotations: { 'helm.sh/resource-policy': 'keep' } });
      await succeed(helm(version, chartOf([configMap('old'), kept, login()]), here));
      const refused = (name) =>
        `error: ConfigMap ${name}: refused by the server: Helm will delete it, and the user deployer may not delete configmaps [refused-by-server]`;

      await succeed(plugin(version, chartOf([hook(configMap('old'), 'pre-upgrade')]), here));
      await succeed(cluster.kubectl(['get', here, 'configmap/old', 'secret/login']));
      const early = chartOf([configMap('old'), hook(configMap('early'), 'pre-upgrade')]);
      t.strictSame(await foretold(t, version, early, ...asDeployer), [refused('early')]);
      t.strictSame(
        await foretold(t, version, chartOf([login()]), ...asDeployer),
        version === '4.2' ? [refused('old')] : [],
      );
    });

    t.test(`Helm ${version}: --create-namespace needs the right for Helm's own request`, async (t) => {
      const here = await space('present');
      await grant(here, { apiGroups: [''], resources: ['secrets', 'namespaces'], verbs: ['*'] });
      const lines = await foretold(
        t,
        version,
        chartOf([login()]),
        here,
        '--create-namespace',
        '--kube-as-user=deployer',
      );
      t.equal(lines.length, version === '4.2' ? 0 : 1);
    });

    t.test(`Helm ${version}: the release's namespace has to exist or be created`, async (t) => {
      const [chart, here] = [chartOf([service()]), `--namespace=new-${version[0]}`];
      t.match(
        (await foretold(t, version, chart, here)).join('\n'),
        /^error: .*does not exist; --create-namespace makes it/m,
      );
      t.match(await foretold(t, version, chart, here, '--create-namespace'), [
        /^note: .*its namespace does not exist yet$/,
      ]);
    });
  }

  t.test('two new Services cannot both take one node port', async (t) => {
    const chart = chartOf([nodePort('a', 30200), nodePort('b', 30200)]);
    t.match(await foretold(t, '4.2', chart, await cluster.namespace('twice')), [
      /^error: Service .: spec.ports\[0\].nodePort: /,
    ]);
  });

  t.test('Helm 3 does not delete a hook that is a CRD, so it cannot create it again', async (t) => {
    const here = await cluster.namespace('crd-hook');
    const chart = chartOf([hook(crd({ v1: objectOf({}) }, 'Early'), 'pre-install,pre-upgrade')]);
    await succeed(helm('3.19', chart, here));
    t.match(await foretold(t, '3.19', chart, here), [/^error: CustomResourceDefinition .* exists already/]);
  });

  t.test('--force replaces a Job, and so takes away the selector that the server gave it', async (t) => {
    const here = await cluster.namespace('force');
    const chart = chartOf([job()]);
    await succeed(helm('3.19', chart, here));
    t.strictSame(await foretold(t, '3.19', chart, here), []);
    const report = (await foretold(t, '3.19', chart, here, '--force')).join('\n');
    t.match(report, /^error: Job migrate: spec.selector.matchLabels: immutable field/m);
    t.match(report, /^note: Job migrate: --force replaces it whole/m);
  });

  t.test('a conflict is an error unless it is forced', async (t) => {
    const here = await cluster.namespace('conflict');
    const chart = chartOf([configMap('settings', { level: 'info' })]);
    await succeed(helm('4.2', chart, here));
    await succeed(
      cluster.kubectl(['patch', here, 'configmap/settings', `--patch={"data":{"level":"${SECRET}"}}`]),
    );
    t.match(await foretold(t, '4.2', chart, here), [
      /^error: ConfigMap settings: data.level: .*kubectl-patch/,
    ]);
    t.strictSame(await foretold(t, '4.2', chart, here, '--force-conflicts'), []);
  });

  t.test('Helm 4 takes over what Helm 3 wrote, which a dry run of its apply would not show', async (t) => {
    const here = await cluster.namespace('migration');
    await succeed(helm('3.19', chartOf([deployment({ env: [{ name: 'A', value: 'a' }] })]), here));
    const env = [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }];
    t.strictSame(
      await foretold(t, '4.2', chartOf([deployment({ image: 'new', env })]), here, '--server-side=true'),
      [],
    );
  });

  t.test('the audit log shows that every write was a dry run', async (t) => {
    t.strictSame(cluster.audit(t), ['create', 'delete', 'patch', 'update']);
  });
});
