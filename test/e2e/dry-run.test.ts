import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { fieldgate } from '../../tools/cluster/fieldgate.js';
import { run, succeed, until } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { needsCluster } from '../support/needs.js';
import { clusterWithPlugin } from '../support/plugin.js';
import {
  configMap,
  crd,
  deployment,
  hook,
  objectOf,
  service,
  stream,
  text,
  widget,
  withMetadata,
} from '../support/samples.js';

const HELMS = ['3.19', '4.2'];
const SECRET = 'never-to-be-shown';
const RBAC = 'rbac.authorization.k8s.io';

const nodePort = (name, port) => service({ type: 'NodePort', ports: [{ port: 80, nodePort: port }] }, name);
const named = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const login = (more = {}) => named('v1', 'Secret', 'login', { stringData: { password: SECRET }, ...more });
const job = (podSpec = {}) =>
  named('batch/v1', 'Job', 'migrate', {
    spec: {
      template: {
        spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'tool' }], ...podSpec },
      },
    },
  });

t.test('the dry run', await needsCluster('helm 4.2', 'helm 3.9'), async (t) => {
  const cluster = await clusterWithPlugin(t);
  const apply = (here, ...objects) =>
    succeed(cluster.kubectl(['apply', here, '--filename=-'], stream(...objects)));
  const chartOf = (objects, files = {}) =>
    cluster.chart({ 'templates/all.yaml': stream(...objects), ...files });
  const helm = (version, chart, ...flags) =>
    cluster.helm(['upgrade', '--install', 'shop', chart, '--timeout=30s', ...flags], version);
  const plugin = (version, chart, ...flags) =>
    cluster.helm(['fieldgate', 'upgrade', '--install', 'shop', chart, ...flags], version);
  const linesOf = ({ stdout }) =>
    stdout
      .split('\n')
      .slice(0, -2)
      .map((line) => line.replace(/^\S+ | \(web\/\S+\)/g, ''));
  /** The plugin's report, after checking that real Helm then fails if the plugin did, and only then. */
  const foretold = async (t, version, chart, ...flags) => {
    const result = await plugin(version, chart, ...flags);
    const real = await helm(version, chart, ...flags);
    t.equal(result.code, real.code, `Helm ${version} agrees`, {
      plugin: result.stdout + result.stderr,
      helm: real.stderr,
    });
    t.notMatch(result.stdout + result.stderr, SECRET);
    return linesOf(result);
  };
  await apply(await cluster.namespace('other'), nodePort('older', 30001));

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
      const errors = (await foretold(t, version, chart, await space('crds'))).filter((line) =>
        line.startsWith('error'),
      );
      t.match(errors, [new RegExp(`^error: ${kind} one: spec.size: expected a string`)]);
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

  t.test('a refused pod is a warning, and an error for a hook that runs', async (t) => {
    const here = await cluster.namespace('pods');
    const early = hook(job({ serviceAccountName: 'late' }), 'pre-install,pre-upgrade');
    const chart = chartOf([
      named('v1', 'ServiceAccount', 'late'),
      deployment({}, { serviceAccountName: 'late', priorityClassName: SECRET }),
      early,
    ]);
    const warning =
      'warning: Deployment web: spec.template.spec.priorityClassName: its pods will be refused: no such PriorityClass exists [pod-refused]';
    t.strictSame(linesOf(await plugin('3.19', chart, here, '--no-hooks')), [warning]);
    t.strictSame(await foretold(t, '3.19', chart, here), [
      warning,
      'error: Job migrate: spec.template.spec.serviceAccountName: its pods will be refused: no such ServiceAccount exists [pod-refused]',
    ]);
  });

  t.test(
    "a LimitRange refuses a new StatefulSet's claims, and an unchanged one is not tried again",
    async (t) => {
      const here = await cluster.namespace('claims');
      const limits = [{ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } }];
      await apply(here, named('v1', 'LimitRange', 'small', { spec: { limits } }));
      const claim = {
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '7Gi' } } },
      };
      const { spec } = deployment({ volumeMounts: [{ name: 'data', mountPath: '/data' }] });
      const chart = chartOf([
        named('apps/v1', 'StatefulSet', 'db', {
          spec: { ...spec, serviceName: 'db', volumeClaimTemplates: [claim] },
        }),
      ]);
      t.strictSame(await foretold(t, '3.19', chart, here), [
        'warning: StatefulSet db: spec.volumeClaimTemplates[0]: its claims will be refused: maximum storage usage per PersistentVolumeClaim is 1Gi, but request is (hidden) [pod-refused]',
      ]);
      t.strictSame(linesOf(await plugin('3.19', chart, here)), []);
    },
  );

  t.test('a deployer with few rights is told of those that Helm lacks, and of Pod Security', async (t) => {
    const here = await cluster.namespace('rights', { 'pod-security.kubernetes.io/enforce': 'baseline' });
    const rules = [
      { apiGroups: ['', 'apps'], resources: ['secrets', 'deployments'], verbs: ['*'] },
      { apiGroups: ['example.com'], resources: ['*'], verbs: ['*'] },
      { apiGroups: [''], resources: ['services', 'namespaces'], verbs: ['get'] },
    ];
    const binding = {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'deployer' },
      subjects: [{ kind: 'User', name: 'deployer' }],
    };
    await apply(
      here,
      named(`${RBAC}/v1`, 'Role', 'deployer', { rules }),
      named(`${RBAC}/v1`, 'RoleBinding', 'deployer', binding),
    );
    await apply(here, crd({ v1: objectOf({ size: text }) }));
    await until('the CRD', async () =>
      (await cluster.api('GET', '/openapi/v3/apis/example.com/v1')).text.includes('.Widget"'),
    );
    const chart = chartOf([service(), deployment({}, { hostNetwork: true }), widget({ size: 'a' })]);
    t.match(await foretold(t, '3.19', chart, here, '--kube-as-user', 'deployer'), [
      /^error: Service web: refused by the server: the user deployer may not create services/,
      /^warning: Deployment web: spec.template: its pods will be refused: would violate PodSecurity "baseline:latest": host namespaces/,
    ]);
  });

  t.test("a policy's words lose the values that they quote, and an exemption holds", async (t) => {
    const here = await cluster.namespace('policy', { guarded: 'yes' });
    const apiVersion = `admissionregistration.k8s.io/v1`;
    const isServed =
      (await cluster.api('GET', `/apis/${apiVersion}/validatingadmissionpolicies`)).status === 200;
    if (!isServed) return t.pass('this Kubernetes has no admission policies', { skip: true });
    const resourceRules = [
      { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] },
    ];
    const validations = [
      { expression: 'false', messageExpression: '"the level " + object.data.level + " is banned"' },
    ];
    const matchResources = { namespaceSelector: { matchLabels: { guarded: 'yes' } } };
    await apply(
      here,
      named(apiVersion, 'ValidatingAdmissionPolicy', 'levels', {
        spec: { matchConstraints: { resourceRules }, validations },
      }),
      named(apiVersion, 'ValidatingAdmissionPolicyBinding', 'levels', {
        spec: { policyName: 'levels', validationActions: ['Deny'], matchResources },
      }),
    );
    const settings = configMap('settings', { level: SECRET });
    await until(
      'the policy',
      async () =>
        (await cluster.api('POST', '/api/v1/namespaces/policy/configmaps?dryRun=All', settings)).status ===
        422,
    );
    const chart = chartOf([settings], {
      'config.yaml': 'exemptions: [{ rule: refused-by-server, kind: ConfigMap, reason: known }]',
    });
    t.strictSame(await foretold(t, '3.19', chart, here), [
      'error: ConfigMap settings: refused by the server: the policy levels says: the level (hidden) is banned [refused-by-server]',
    ]);
    t.match(await plugin('3.19', chart, here, `--config=${chart}/config.yaml`), {
      code: 0,
      stdout: '1 exempt',
    });
  });

  t.test('a record that is too large stops the release', async (t) => {
    const chart = chartOf([service()], { 'files/noise': randomBytes(900_000).toString('base64') });
    t.match(await foretold(t, '3.19', chart, await cluster.namespace('large')), [
      /^error: .*the release's record: too long/,
    ]);
  });

  t.test("Helm's own error comes with its exit status", async (t) => {
    t.match(await plugin('3.19', chartOf(['{{ fail "set a colour" }}'])), {
      code: 1,
      stdout: /^$/,
      stderr: 'set a colour',
    });
    t.match(await plugin('4.2', chartOf([]), '--no-such-flag'), {
      code: 1,
      stderr: 'unknown flag: --no-such-flag',
    });
  });

  t.test('a chart from a repository is pulled once', async (t) => {
    const chart = chartOf([nodePort('web', 30001)]);
    await succeed(cluster.helm(['package', chart, `--destination=${chart}`]));
    await succeed(cluster.helm(['repo', 'index', chart]));
    const asked = [];
    const server = createServer(({ url }, response) => {
      asked.push(url);
      createReadStream(join(chart, url)).pipe(response);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    t.teardown(() => server.close());
    const result = await plugin(
      '4.2',
      'web',
      '--repo',
      `http://127.0.0.1:${server.address().port}`,
      '--version',
      '1.4.0',
    );
    t.match(result, {
      code: 1,
      stdout: /^web: error: Service web \(web\/templates\/all.yaml\): .*already allocated/,
    });
    t.strictSame(asked, ['/index.yaml', '/web-1.4.0.tgz']);
  });

  t.test('values may come through pipes', async (t) => {
    const chart = chartOf([
      JSON.stringify(nodePort('web', 0)).replace(':0', ': {{ add .Values.a .Values.b }} '),
    ]);
    const script = 'echo "a: 30000" | "$0" fieldgate install shop "$1" -f - -f <(echo "b: 1")';
    const result = await run('bash', ['-c', script, await findProgram('helm'), chart], { env: cluster.env });
    t.match(result, { code: 1, stdout: 'provided port is already allocated' });
  });

  t.test('check --dry-run tries manifests, kustomizations and a named chart', async (t) => {
    const here = await cluster.namespace('files');
    await apply(here, login(), deployment({ env: [{ name: 'A', value: 'a' }] }));
    const env = [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }];
    const objects = [login({ type: 'example.com/login' }), deployment({ env }), nodePort('web', 30001)];
    const chart = chartOf(objects.slice(2), {
      'plain/all.yaml': stream(...objects),
      'plain/kustomization.yaml': 'resources: [all.yaml]',
    });
    const check = async (...args) => {
      const { stdout } = await fieldgate(
        ['check', '--dry-run', `--kubeconfig=${cluster.kubeconfig}`, here, '--output=json', ...args],
        {
          env: {
            PATH: [await findProgram('helm'), await findProgram('kustomize')]
              .map((path) => join(path, '..'))
              .join(':'),
          },
        },
      );
      return JSON.parse(stdout).findings.map(({ rule, kind, path }) => `${rule} ${kind} ${path}`);
    };
    const expected = ['refused-by-server Secret type', 'refused-by-server Service spec.ports[0].nodePort'];
    t.strictSame(await check(`${chart}/plain/all.yaml`), expected);
    t.strictSame(await check(`${chart}/plain`), expected);
    t.strictSame(await check(chart, '--release=shop'), expected.slice(1));
  });

  t.test('the audit log shows that every write was a dry run', async (t) => {
    const own = cluster.auditedWrites().filter(({ userAgent }) => userAgent?.startsWith('fieldgate'));
    t.strictSame([...new Set(own.map(({ verb }) => verb))].sort(), ['create', 'patch']);
    t.strictSame(
      own.filter(({ requestURI }) => !requestURI.includes('dryRun=All')),
      [],
    );

    const before = cluster.auditedWrites().length;
    const chart = chartOf([withMetadata(service(), { name: 'audited' })], {
      'crds/a.yaml': crd({ v1: objectOf({}) }, 'Audited'),
    });
    for (const version of ['3.9', ...HELMS])
      await succeed(plugin(version, chart, '--namespace=audited', '--create-namespace'));
    const others = cluster
      .auditedWrites()
      .slice(before)
      .filter(({ user }) => user.username === 'admin');
    t.strictSame(
      others.filter(({ requestURI }) => !requestURI.includes('dryRun=All')),
      [],
      'nor did Helm write',
    );
  });
});
