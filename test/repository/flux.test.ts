import t from 'tap';
import { needsPrograms } from '../support/needs.js';
import {
  chartIn,
  fluxKustomization,
  GITOPS_SCHEMAS,
  helmRelease,
  MISSPELT,
  repository,
  UNUSED,
  writeFiles,
  yaml,
} from '../support/repository.js';
import { configMap, service } from '../support/samples.js';

const needs = await needsPrograms('helm', 'kustomize');
const IN_GIT = { spec: { chart: './charts/web', sourceRef: { kind: 'GitRepository', name: 'flux-system' } } };
const SERVICE = 'Service shop-web (web/templates/service.yaml)';
const CIPHERTEXT = 'ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]';
const secret = (name, data) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  data,
  sops: { mac: CIPHERTEXT },
});
const port = (name, value) => service({ ports: [{ port: value }] }, name);

t.test('where the deployer is unknown, ciphertext and variables excuse only their own value', async (t) => {
  const { report } = await repository(
    t,
    {
      'a.yaml': yaml(
        secret('a', { token: CIPHERTEXT }),
        port('${NAME}', '${PORT}'),
        port('b', '${PORT:=80}'),
        configMap('c', { n: '${N:=1}' }),
      ),
      'b.yaml': yaml(port('a', '${PORT:=eighty}'), service({ loadBalancerIp: '${IP}' })),
    },
    [],
  );
  t.strictSame(await report('a.yaml'), [0, '4 objects checked: 0 errors, 0 warnings']);
  t.match(await report('b.yaml'), [1, `b.yaml:16: error: Service web: ${MISSPELT}`, '1 error']);
});

t.test(
  "a Flux Kustomization's variables, components and patches apply, also those that its parent gives it",
  needs,
  async (t) => {
    const inherit =
      '- {op: add, path: /spec/postBuild/substituteFrom, value: [{kind: ConfigMap, name: settings}]}';
    const { report } = await repository(t, {
      ...GITOPS_SCHEMAS,
      'cluster/sync.yaml': yaml(
        fluxKustomization('flux-system', { path: './cluster' }),
        fluxKustomization('apps', {
          path: './apps',
          patches: [{ target: { kind: 'Kustomization' }, patch: inherit }],
        }),
        configMap('settings', { PORT: 'eighty' }),
      ),
      'apps/kustomization.yaml': 'resources: [shop.yaml]',
      'apps/shop.yaml': yaml(
        fluxKustomization('shop', {
          path: './apps/shop',
          patches: [
            { target: { name: 'web' }, patch: '- op: add\n  path: /spec/loadBalancerIp\n  value: a\n' },
          ],
          components: ['../../extra'],
          postBuild: { substitute: { COUNT: '1' } },
        }),
      ),
      'apps/shop/kustomization.yaml': 'resources: [service.yaml]',
      'apps/shop/service.yaml': yaml(port('web', '${PORT:=80}')),
      'extra/kustomization.yaml': 'kind: Component\nresources: [count.yaml]',
      'extra/count.yaml': yaml(configMap('count', { count: '${COUNT}' })),
    });
    const lines = [
      /^extra\/count.yaml:6: error: ConfigMap count: data.count: .*\[wrong-type]$/,
      `apps/shop.yaml:12: error: Service web: ${MISSPELT}`,
      /^apps\/shop\/service.yaml:7: error: .*\[wrong-type]$/,
    ];
    t.match(await report(), [1, ...lines, '6 objects checked: 3 errors, 0 warnings']);
    t.match(await report('apps/shop/service.yaml'), [
      1,
      ...lines.slice(1),
      '1 object checked: 2 errors, 0 warnings',
    ]);
  },
);

t.test(
  'an artifact that is copied from the repository is followed, and another repository is not',
  needs,
  async (t) => {
    const { report } = await repository(t, {
      ...GITOPS_SCHEMAS,
      '.git/config': '[remote "origin"]\n\turl = git@example.com:fork/shop.git\n',
      'cluster.yaml': yaml(
        fluxKustomization('ours', {
          path: './web',
          sourceRef: { kind: 'ExternalArtifact', name: 'apps' },
          postBuild: { substitute: { PORT: 'a' } },
        }),
        fluxKustomization('theirs', {
          path: './apps/web',
          sourceRef: { kind: 'GitRepository', name: 'theirs' },
        }),
        {
          apiVersion: 'source.toolkit.fluxcd.io/v1',
          kind: 'GitRepository',
          metadata: { name: 'theirs' },
          spec: { url: 'https://example.com/a/b' },
        },
        {
          apiVersion: 'source.extensions.fluxcd.io/v1beta1',
          kind: 'ArtifactGenerator',
          metadata: { name: 'all' },
          spec: {
            sources: [{ alias: 'git', kind: 'GitRepository', name: 'flux-system' }],
            artifacts: [{ name: 'apps', copy: [{ from: '@git/apps/**', to: '@artifact/' }] }],
          },
        },
      ),
      'apps/web/service.yaml': yaml(port('web', '${PORT}')),
    });
    t.match(await report(), [
      1,
      /^apps\/web\/service.yaml:7: error: .*\[wrong-type]$/,
      'cluster.yaml:19: unchecked: Kustomization theirs: its path was not found in this repository',
      '5 objects checked: 1 error, 0 warnings, 1 unchecked',
    ]);
  },
);

t.test("a HelmRelease's chart is rendered with its values, and those of valuesFrom", needs, async (t) => {
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    ...chartIn('charts/web'),
    'shop/kustomization.yaml': `resources: [release.yaml]
configMapGenerator: [{name: values, files: [values.yaml], options: {disableNameSuffixHash: true}}]`,
    'shop/values.yaml': 'port: 81\nservice:\n  loadBalancerIp: a\n',
    'shop/release.yaml': yaml(
      helmRelease({
        values: { prot: 1 },
        chart: IN_GIT,
        valuesFrom: [{ kind: 'ConfigMap', name: 'values' }],
      }),
    ),
  });
  t.strictSame(await report('shop'), [
    1,
    `shop/values.yaml:3: error: ${SERVICE}: ${MISSPELT} (your values: service.loadBalancerIp) [undeclared-field]`,
    `shop/release.yaml:7: warning: chart web: ${UNUSED}`,
    '3 objects checked: 1 error, 1 warning',
  ]);
});

t.test('what values that are not at hand may mend is no error', needs, async (t) => {
  const valuesFrom = [{ kind: 'Secret', name: 'elsewhere' }];
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    ...chartIn('charts/web'),
    'charts/web/templates/host.yaml': '{{ $_ := required "host" .Values.host }}',
    'a.yaml': yaml(helmRelease({ chart: IN_GIT, valuesFrom })),
    'b.yaml': yaml(
      helmRelease({
        chart: IN_GIT,
        valuesFrom: [{ ...valuesFrom[0], targetPath: 'host' }],
        values: { port: '${PORT}' },
      }),
    ),
  });
  t.strictSame(await report('a.yaml b.yaml'), [
    0,
    'charts/web/templates/host.yaml:1: unchecked: chart web does not render without the values or charts that are not at hand: a template stops with "required" or "fail"',
    '3 objects checked: 0 errors, 0 warnings, 1 unchecked',
  ]);
});

t.test(
  'a chart that cannot be had is said once and fails nothing, and --charts supplies it',
  needs,
  async (t) => {
    const chartRef = { kind: 'OCIRepository', name: 'web' };
    const { report, outside } = await repository(t, {
      ...GITOPS_SCHEMAS,
      'a.yaml': yaml(helmRelease({ chartRef, values: { prot: 1 } }), helmRelease({ chartRef }, 'other')),
      'source.yaml': yaml({
        apiVersion: 'source.toolkit.fluxcd.io/v1',
        kind: 'OCIRepository',
        metadata: { name: 'web' },
        spec: { url: 'oci://127.0.0.1/charts/web', ref: { semver: '1.x' } },
      }),
    });
    t.strictSame(await report(), [
      0,
      'a.yaml:6: unchecked: chart web 1.x is not at hand; give it with --charts, or use --allow-network',
      '3 objects checked: 0 errors, 0 warnings, 1 unchecked',
    ]);
    writeFiles(outside, {
      ...chartIn('charts/1', { version: '1.1.0' }),
      ...chartIn('charts/2', { version: '2.0.0' }),
      'charts/2/templates/x.yaml': '{{ fail "" }}',
    });
    t.strictSame(await report('. --charts ../charts'), [
      0,
      `a.yaml:10: warning: chart web: ${UNUSED}`,
      '5 objects checked: 0 errors, 1 warning',
    ]);
  },
);

t.test("the root of another branch is not taken for this checkout's", needs, async (t) => {
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    '.git/config': '[remote "origin"]\n\turl = https://example.com/a/shop\n',
    'team.yaml': yaml(fluxKustomization('team', { sourceRef: { kind: 'GitRepository', name: 'team' } }), {
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'GitRepository',
      metadata: { name: 'team' },
      spec: { url: 'https://example.com/a/shop', ref: { branch: 'team' } },
    }),
    'staging/web.yaml': yaml(service()),
    'production/web.yaml': yaml(service()),
  });
  t.strictSame(await report(), [
    0,
    'team.yaml:5: unchecked: Kustomization team: its path was not found in this repository',
    '4 objects checked: 0 errors, 0 warnings, 1 unchecked',
  ]);
});

t.test(
  'post-renderers are applied, so what they mend passes and what they spoil does not',
  needs,
  async (t) => {
    const patched = (name, patch, values) =>
      helmRelease(
        {
          postRenderers: [{ kustomize: { patches: [{ patch, target: { kind: 'Service' } }] } }],
          chart: IN_GIT,
          values,
        },
        name,
      );
    const { report } = await repository(t, {
      ...GITOPS_SCHEMAS,
      ...chartIn('charts/web'),
      'mended.yaml': yaml(patched('a', '- {op: remove, path: /spec/extra}', { service: { extra: 1 } })),
      'spoilt.yaml': yaml(patched('shop', '- op: add\n  path: /spec/loadBalancerIp\n  value: a\n', {})),
      'broken.yaml': yaml(patched('c', '- {op: remove, path: /spec/none}', {})),
    });
    t.strictSame(await report('mended.yaml spoilt.yaml broken.yaml'), [
      2,
      `spoilt.yaml:11: error: ${SERVICE}: ${MISSPELT} [undeclared-field]`,
      'broken.yaml:7: unchecked: the post-renderer fails: a JSON patch does not apply',
      '6 objects checked: 1 error, 0 warnings, 1 unchecked',
    ]);
  },
);

t.test('a variable is undefined only if every source of variables is at hand', needs, async (t) => {
  const app = (name, substituteFrom) =>
    fluxKustomization(name, {
      path: `./${name}`,
      postBuild: { substitute: { A: 'a' }, substituteFrom },
      commonMetadata: { labels: { team: name === 'known' ? 'a b' : 'a' } },
    });
  const data = { a: '${A}', b: 'x${B}', c: 'echo $${HOME} ${D:=d}' };
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    'flux.yaml': yaml(app('known', []), app('open', [{ kind: 'Secret', name: 'elsewhere' }])),
    'known/a.yaml': yaml(configMap('known', data)),
    'open/a.yaml': yaml(configMap('open', data)),
  });
  t.match(await report(), [
    1,
    /^flux.yaml:13: error: ConfigMap known: metadata.labels.team: .*\[invalid-value]$/,
    'known/a.yaml:7: warning: ConfigMap known: data.b: it holds a variable that nothing defines [undefined-variable]',
    '4 objects checked: 1 error, 1 warning',
  ]);
});

t.test("a cluster's first Kustomization counts as its own folder patches it", needs, async (t) => {
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    'cluster/flux-system/kustomization.yaml': `resources: [sync.yaml]
patches: [{target: {kind: Kustomization}, patch: '- {op: add, path: /spec/postBuild, value: {substitute: {PORT: "80"}}}'}]`,
    'cluster/flux-system/sync.yaml': yaml(fluxKustomization('flux-system', { path: './cluster' })),
    'cluster/web.yaml': yaml(port('web', '${PORT}')),
  });
  t.strictSame(await report(), [0, '2 objects checked: 0 errors, 0 warnings']);
});
