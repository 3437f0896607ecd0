import { readFileSync } from 'node:fs';
import { load, loadAll } from 'js-yaml';
import t from 'tap';
import { CONFIGURATION_SCHEMA, parseConfiguration } from '../../src/configuration/parse.js';
import { CHART, fieldgate } from '../../tools/cluster/fieldgate.js';
import { run, succeed } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { corpusPath } from '../../tools/corpus.js';
import { DEPLOY_FILE, renderDeploy } from '../../tools/deploy.js';
import { needsCorpus, needsPrograms } from '../support/needs.js';

const EVERYTHING = `
tls: {source: cert-manager}
webhook: {failurePolicy: Fail, objectKinds: [], namespaceSelector: {matchLabels: {gate: 'on'}}}
metrics: {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}, dashboard: {enabled: true}}
networkPolicy: {enabled: true, webhookFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]}
ignoreMutators: [gatekeeper]
rbac: {readObjects: false}
hostNetwork: true
mode: off
rules: {missing-required: off}
exemptions: [{kind: Pod, reason: known, expires: 2027-06-30}]
imagePullSecrets: [{name: pull}]
tolerations: [{operator: Exists}]
affinity: {nodeAffinity: {}}
priorityClassName: high
commonLabels: {team: platform}
podLabels: {app.kubernetes.io/name: other}
image: {repository: registry.example.com/fieldgate, digest: 'sha256:abc'}
`;

const read = (file) => readFileSync(file, 'utf8');
const render = async (values = '') =>
  run(await findProgram('helm', '3.19'), ['template', 'gate', CHART, '--kube-version=1.34.0', '--values=-'], {
    input: values,
  });

t.test('the chart and the package agree on the version and the configuration', async (t) => {
  const { version } = JSON.parse(read('package.json'));
  t.match(load(read(`${CHART}/Chart.yaml`)), { version, appVersion: version });
  const { rules, exemptions, ignoreMutators } = JSON.parse(read(`${CHART}/values.schema.json`)).properties;
  t.strictSame({ rules, exemptions, ignoreMutators }, CONFIGURATION_SCHEMA.properties);
});

t.test('rendering', await needsPrograms('helm 3.19'), async (t) => {
  t.equal(await succeed(render()), await succeed(render()), 'twice gives the same bytes');
  t.equal(read(DEPLOY_FILE), await renderDeploy(), 'deploy/ is current; if not, npm run deploy');

  t.equal(
    await succeed(render('{rbac: null, ignoreMutators: null, webhook: {releaseTimeoutSeconds: null}}')),
    await succeed(render()),
    "--reuse-values gives it the first release's values, which lack these",
  );

  t.test('a record has a longer timeout than other writes, and never a shorter one', async (t) => {
    const timeouts = async (values) =>
      loadAll(await succeed(render(values)))
        .find((object) => object?.webhooks)
        .webhooks.map(({ timeoutSeconds }) => timeoutSeconds);
    t.strictSame(await timeouts(''), [15, 5, 5]);
    t.strictSame(await timeouts('webhook: {releaseTimeoutSeconds: 10}'), [10, 5, 5]);
    t.strictSame(await timeouts('webhook: {timeoutSeconds: 20}'), [20, 20, 20]);
  });

  t.test('a mistyped value stops it, and is named', async (t) => {
    const mistakes = {
      'replicas: 3': 'replicas',
      'webhook: {failurePolicey: Fail}': 'failurePolicey',
      'securityContext: {runAsNonroot: true}': 'runAsNonroot',
      'rules: {undeclared-fields: "off"}': 'undeclared-fields',
      'exemptions: [{kind: Pod}]': 'reason',
      'rbac: {readGroups: ["*"]}': 'readGroups',
      'rbac: {readGroups: [""]}': 'readGroups',
      'tls: {source: secret}': 'tls.secret',
    };
    for (const [values, key] of Object.entries(mistakes))
      t.match(await render(values), { code: 1, stderr: key });
  });

  t.test('the options reach the objects', async (t) => {
    const objects = loadAll(await succeed(render(EVERYTHING))).filter(Boolean);
    const find = (kind) =>
      objects.find((object) => object.kind === kind && object.metadata.name === 'gate-fieldgate');
    const { metadata, spec } = find('Deployment').spec.template;
    t.has(metadata.labels, { team: 'platform', 'app.kubernetes.io/name': 'fieldgate' });
    t.has(spec, {
      hostNetwork: true,
      priorityClassName: 'high',
      imagePullSecrets: [{ name: 'pull' }],
      tolerations: [{ operator: 'Exists' }],
    });
    t.has(spec.containers[0], {
      image: 'registry.example.com/fieldgate@sha256:abc',
      ports: [{ containerPort: 10263 }],
    });
    t.ok(spec.containers[0].args.includes('--mode=off'));
    t.ok(spec.containers[0].args.includes('--no-read-objects'));
    t.strictSame(parseConfiguration(find('ConfigMap').data['fieldgate.yaml']), {
      rules: { 'missing-required': 'off' },
      exemptions: [{ kind: 'Pod', reason: 'known', expires: '2027-06-30' }],
      ignoreMutators: ['gatekeeper'],
    });
    t.strictSame(
      find('ClusterRole').rules.flatMap(({ resources, nonResourceURLs }) => resources ?? nonResourceURLs),
      [
        'customresourcedefinitions',
        'namespaces',
        'events',
        'mutatingwebhookconfigurations',
        'mutatingadmissionpolicies',
        '/metrics',
        'subjectaccessreviews',
      ],
    );
    t.equal(find('Certificate').spec.secretName, spec.volumes[1].secret.secretName);
    t.equal(
      find('ValidatingWebhookConfiguration').metadata.annotations['cert-manager.io/inject-ca-from'],
      'default/gate-fieldgate',
    );
  });

  t.test('with every option on, it passes its own check', needsCorpus, async (t) => {
    const input = await succeed(render(EVERYTHING));
    t.match(await fieldgate(['check', '-', `--crds=${corpusPath('crds')}`], { input }), {
      code: 0,
      stdout: '0 errors, 0 warnings',
    });
  });
});

t.test('the workflow passes actionlint', await needsPrograms('actionlint'), async (t) => {
  t.strictSame(await run(await findProgram('actionlint'), ['.github/workflows/ci.yaml']), {
    code: 0,
    stdout: '',
    stderr: '',
  });
});
