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
import { job, login, named, nodePort, pluginStories, SECRET } from '../support/plugin-stories.js';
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
} from '../support/samples.js';

t.test('the dry run tells what refuses a deploy', await needsCluster('helm 4.2'), async (t) => {
  const { cluster, apply, grant, chartOf, plugin, linesOf, foretold } = await pluginStories(t);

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
    await grant(here, ...rules);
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

  t.test('a hook that may be written and not read gets a note', async (t) => {
    const here = await cluster.namespace('unread');
    await grant(
      here,
      { apiGroups: [''], resources: ['secrets'], verbs: ['*'] },
      { apiGroups: [''], resources: ['configmaps'], verbs: ['create', 'delete'] },
    );
    const chart = chartOf([hook(configMap(), 'pre-install')]);
    t.match(linesOf(await plugin('3.19', chart, here, '--kube-as-user=deployer')), [
      /^note: ConfigMap settings: the deploy may have to read it, .*403/,
    ]);
  });

  t.test('a hook with a generated name deploys only if Helm neither deletes nor applies it', async (t) => {
    const chartWith = (policy) => {
      const annotations = { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': policy };
      return chartOf([{ ...configMap(), metadata: { generateName: 'early-', annotations } }]);
    };
    const refused = [/^error: ConfigMap.*: metadata: .*Helm needs a name/];
    t.match(await foretold(t, '3.19', chartWith(undefined), await cluster.namespace('deleted')), refused);
    t.match(await foretold(t, '4.2', chartWith('hook-failed'), await cluster.namespace('applied')), refused);
    t.strictSame(await foretold(t, '3.19', chartWith('hook-failed'), await cluster.namespace('created')), []);
  });

  t.test('the largest integer of 64 bits is no error', async (t) => {
    const manifest = JSON.stringify(job()).replace(
      '"spec":{',
      '$&"activeDeadlineSeconds":9223372036854775807,',
    );
    t.match(await foretold(t, '3.19', chartOf([manifest]), await cluster.namespace('integer')), [
      /^note: Job migrate: not tried, since it holds an integer/,
    ]);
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
    t.match(await plugin('3.19', './nothing'), { code: 1, stderr: 'Error: path "./nothing" not found' });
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
        ['check', '--dry-run', `--kubeconfig=${cluster.pluginKubeconfig}`, here, '--output=json', ...args],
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
    t.strictSame(cluster.audit(t), ['create', 'delete', 'patch']);
  });
});
