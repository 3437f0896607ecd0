import t from 'tap';
import { needsPrograms } from '../support/needs.js';
import { chartIn, MISSPELT, repository, UNUSED, yaml } from '../support/repository.js';
import { deployment, service } from '../support/samples.js';

const needs = await needsPrograms('helm', 'kustomize');
const patchOf = (spec, kind = 'Service', apiVersion = 'v1') =>
  yaml({ apiVersion, kind, metadata: { name: 'web' }, spec });
const containers = (...items) =>
  patchOf({ template: { spec: { containers: items } } }, 'Deployment', 'apps/v1');

const OVERLAYS = {
  'base/kustomization.yaml': 'resources: [service.yaml, deployment.yaml]',
  'base/service.yaml': yaml(service({ loadBalancerIp: 'a' })),
  'base/deployment.yaml': yaml(
    deployment({}, { containers: [{ name: 'side', image: 'side' }, { name: 'web' }] }),
  ),
  'image/kustomization.yaml': 'kind: Component\npatches: [{path: image.yaml}]',
  'image/image.yaml': containers({ name: 'side', $patch: 'delete' }, { name: 'web', image: 'web' }),
  'production/kustomization.yaml': `namePrefix: p-
resources: [../base]
components: [../image]
patches:
  - path: pull.yaml
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/limits
        value: {memory: 1Gi}
`,
  'production/pull.yaml': containers({ name: 'web', imagePullPolcy: 'Always' }),
  'staging/kustomization.yaml': 'resources: [../base]\ncomponents: [../image]',
};
const IN_BASE = (name) => `base/service.yaml:8: error: Service ${name}: ${MISSPELT} [undeclared-field]`;
const IN_PRODUCTION = [
  IN_BASE('p-web'),
  'production/pull.yaml:10: error: Deployment p-web: spec.template.spec.containers[0].imagePullPolcy: undeclared field; did you mean "imagePullPolicy"? [undeclared-field]',
  'production/kustomization.yaml:9: error: Deployment p-web: spec.template.spec.containers[0].limits: undeclared field; it belongs under "resources" [undeclared-field]',
];

const JOB = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'a' },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } } },
};

t.test('overlays are built, and each mistake is told once, where it was written', needs, async (t) => {
  const { report } = await repository(t, OVERLAYS);
  t.strictSame(await report(), [1, ...IN_PRODUCTION, '4 objects checked: 3 errors, 0 warnings']);
  t.strictSame(await report('staging'), [1, IN_BASE('web'), '2 objects checked: 1 error, 0 warnings']);
  t.strictSame(
    await report('production/pull.yaml'),
    [1, ...IN_PRODUCTION, '2 objects checked: 3 errors, 0 warnings'],
    'a patch stands for its build',
  );
  t.strictSame(
    await report('base/service.yaml'),
    [1, IN_BASE('p-web'), '2 objects checked: 1 error, 0 warnings'],
    'a resource stands for itself',
  );
});

t.test('without kustomize, resources are checked as files', async (t) => {
  const files = { ...OVERLAYS, 'base/deployment.yaml': yaml(deployment()) };
  const { report } = await repository(t, files, []);
  t.strictSame(await report('staging'), [
    1,
    IN_BASE('web'),
    'staging/kustomization.yaml: unchecked: neither kustomize nor kubectl is on PATH, so resources were checked as files, without their patches',
    '2 objects checked: 1 error, 0 warnings, 1 unchecked',
  ]);
});

t.test('kubectl stands in for kustomize', await needsPrograms('kubectl'), async (t) => {
  const { report } = await repository(t, OVERLAYS, ['kubectl']);
  t.strictSame(await report('production'), [1, ...IN_PRODUCTION, '2 objects checked: 3 errors, 0 warnings']);
});

t.test('generators and built-in transformers are run', needs, async (t) => {
  const { report } = await repository(t, {
    'kustomization.yaml': `resources: [service.yaml]
configMapGenerator: [{name: settings, files: [a.txt, b=a.txt], envs: [a.env]}]
transformers: [transformer.yaml]`,
    'a.txt': 'a',
    'a.env': 'A=1',
    'service.yaml': yaml(service()),
    'transformer.yaml': yaml({
      apiVersion: 'builtin',
      kind: 'PatchTransformer',
      metadata: { name: 'a' },
      path: 'patch.yaml',
    }),
    'patch.yaml': patchOf({ loadBalancerIp: 'a' }),
  });
  t.strictSame(await report(), [
    1,
    `patch.yaml:6: error: Service web: ${MISSPELT} [undeclared-field]`,
    '2 objects checked: 1 error, 0 warnings',
  ]);
});

t.test(
  'helmCharts: a version that is not the one on disk, values, and patches on what is rendered',
  needs,
  async (t) => {
    const { report } = await repository(t, {
      ...chartIn('charts/web'),
      'kustomization.yaml': `helmCharts:
  - {name: web, releaseName: blue, version: 1.0.0, valuesFile: blue.yaml}
  - name: web
    releaseName: green
    version: 2.0.0
    valuesInline:
      prot: 81
      service: {mended: true}
patches:
  - target: {name: green-web}
    patch: '- {op: remove, path: /spec/mended}'
`,
      'blue.yaml': 'service:\n  loadBalancerIp: a\n',
    });
    t.strictSame(await report(), [
      1,
      `blue.yaml:2: error: Service blue-web: ${MISSPELT} (your values: service.loadBalancerIp) [undeclared-field]`,
      `kustomization.yaml:7: warning: chart web: ${UNUSED}`,
      'kustomization.yaml:5: error: chart web: version 2.0.0 is asked for, but 1.0.0 is rendered [wrong-chart-version]',
      '2 objects checked: 2 errors, 1 warning',
    ]);
  },
);

t.test(
  'a kustomization that does not build is one line with no value, and the rest is checked',
  needs,
  async (t) => {
    const withService = (folder, more, content = yaml(service())) => ({
      [`${folder}/kustomization.yaml`]: `resources:\n  - service.yaml\n${more}`,
      [`${folder}/service.yaml`]: content,
    });
    const { report } = await repository(t, {
      ...withService('a', '  - none.yaml'),
      ...withService('b', '', 'apiVersion: v1\n kind: hunter2'),
      ...withService('c', 'patches: [{patch: "{apiVersion: v1, kind: Secret, metadata: {name: hunter2}}"}]'),
      ...withService('d', 'namespaces: hunter2'),
      ...withService('e', '  - ../e'),
      ...withService('f', '', `${yaml(service())}kind: Service\n`),
      ...withService('sound', ''),
    });
    const failing = 'unchecked: the kustomization does not build:';
    t.strictSame(await report(), [
      2,
      `a/kustomization.yaml:3: ${failing} none.yaml: no such file or directory`,
      'b/service.yaml:2: unchecked: not valid YAML: bad indentation, or a value that needs quotes',
      `c/kustomization.yaml: ${failing} a patch has no target`,
      'd/kustomization.yaml:3: unchecked: a kustomization has no such field',
      `e/kustomization.yaml:3: ${failing} the kustomization includes itself`,
      `f/service.yaml:8: ${failing} a key is given twice`,
      '1 object checked: 0 errors, 0 warnings, 6 unchecked',
    ]);
  },
);

t.test(
  'a patch that is out of use fails no run, and another file that is not listed is checked',
  needs,
  async (t) => {
    const { report } = await repository(t, {
      'kustomization.yaml': 'resources: [service.yaml]\n#patches: [{path: patches/old.yaml}]',
      'service.yaml': yaml(service()),
      'patches/old.yaml': patchOf({}, 'Deployment', 'extensions/v1beta1'),
      'dispatcher.yaml': patchOf({ loadBalancerIp: 'a', ports: [{ port: 80 }] }),
    });
    t.strictSame(await report(), [
      1,
      `dispatcher.yaml:6: error: Service web: ${MISSPELT} [undeclared-field]`,
      'patches/old.yaml:1: unchecked: it seems to be a patch that is out of use: extensions/v1beta1 was removed by Kubernetes 1.16; use apps/v1',
      '2 objects checked: 1 error, 0 warnings, 1 unchecked',
    ]);
  },
);

t.test('patches may lie far from their kustomization, and old ones beside them', needs, async (t) => {
  const { report } = await repository(t, {
    'live/kustomization.yaml':
      'resources: [job.yaml]\npatches: [{path: ../shop/used.yaml}]\n# - off/job.yaml',
    'live/off/job.yaml': yaml({ ...JOB, metadata: { name: 'b' }, spec: {} }),
    'live/job.yaml': yaml(JOB),
    'shop/used.yaml': yaml({ ...JOB, spec: { backoffLimit: 1 } }),
    'shop/marked.yaml': yaml({ ...JOB, spec: { selector: { $patch: 'delete' } } }),
    'shop/old.yaml': yaml({ ...JOB, spec: { backoffLimit: 2 } }),
    'other/job.yaml': yaml({ ...JOB, spec: { backoffLimit: 3 } }),
  });
  const told = async (path) => {
    const [code, ...lines] = await report(path);
    return [code, ...new Set(lines.slice(0, -1).map((line) => line.replace(/:\d+: (\w+).*/, ' $1')))];
  };
  t.strictSame(await told('.'), [
    1,
    'live/off/job.yaml warning',
    'other/job.yaml error',
    'shop/old.yaml warning',
  ]);
  t.strictSame(await told('shop/used.yaml'), [0]);
  t.strictSame(await told('shop/old.yaml'), [0, 'shop/old.yaml warning']);
});

t.test('a file that is named is checked, though it is called a patch', needs, async (t) => {
  const { report } = await repository(t, {
    'kustomization.yaml': 'resources: []',
    'patch-server.yaml': patchOf({ loadBalancerIp: 'a', ports: [{ port: 80 }] }),
  });
  t.strictSame(await report('patch-server.yaml'), [
    1,
    `patch-server.yaml:6: error: Service web: ${MISSPELT} [undeclared-field]`,
    '1 object checked: 1 error, 0 warnings',
  ]);
});

t.test('a patch is unused if its target matches nothing in any build that includes it', needs, async (t) => {
  const targets = [
    '{kind: Service, name: web}',
    '{name: p-w.*}',
    '{labelSelector: tier=back}',
    '{name: wbe}',
  ];
  const patch = '- {op: add, path: /spec/type, value: NodePort}';
  const { report } = await repository(t, {
    'base/kustomization.yaml': 'resources: [service.yaml]',
    'base/service.yaml': yaml(service()),
    'named/kustomization.yaml': 'resources: [../base]\nnamePrefix: p-',
    'shared/kustomization.yaml': `kind: Component\npatches:\n${targets.map((target) => `  - {target: ${target}, patch: '${patch}'}\n`).join('')}`,
    'a/kustomization.yaml': 'resources: [../base]\ncomponents: [../shared]',
    'b/kustomization.yaml': 'resources: [../named]\ncomponents: [../shared]\nnameSuffix: -b',
  });
  const unused = [5, 6].map(
    (line) =>
      `shared/kustomization.yaml:${line}: warning: the patch's target matches no object [unused-patch]`,
  );
  t.strictSame(await report(), [0, ...unused, '2 objects checked: 0 errors, 2 warnings']);
  t.strictSame(await report('a'), [0, ...unused, '1 object checked: 0 errors, 2 warnings']);
});
