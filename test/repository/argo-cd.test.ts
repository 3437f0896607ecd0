import t from 'tap';
import { needsPrograms } from '../support/needs.js';
import {
  application,
  chartIn,
  GITOPS_SCHEMAS,
  MISSPELT,
  repository,
  UNUSED,
  writeFiles,
  yaml,
} from '../support/repository.js';
import { service } from '../support/samples.js';

const needs = await needsPrograms('helm', 'kustomize');
const repoURL = 'https://example.com/team/shop.git';
const inValues = (place, name = 'shop') =>
  `${place}: error: Service ${name}-web (web/templates/service.yaml): ${MISSPELT} (your values: service.loadBalancerIp) [undeclared-field]`;

t.test(
  'a chart in the repository, with value files, values as text or as an object, and parameters',
  needs,
  async (t) => {
    const withHelm = (helm, name) =>
      yaml(application({ source: { helm, repoURL, path: 'charts/web' } }, name));
    const { report } = await repository(t, {
      ...GITOPS_SCHEMAS,
      ...chartIn('charts/web'),
      'charts/web/production.yaml': 'port: 81\nprot: 1\n',
      'apps/a.yaml': withHelm(
        { values: 'service:\n  loadBalancerIp: a\n', valueFiles: ['production.yaml'] },
        'a',
      ),
      'apps/b.yaml': withHelm(
        {
          valuesObject: { prot: 1 },
          parameters: [{ name: 'service.loadBalancerIp', value: 'a,b' }],
          releaseName: 'shop',
        },
        'b',
      ),
      'apps/c.yaml': withHelm({ valueFiles: ['none.yaml'] }, 'c'),
    });
    t.strictSame(await report('apps'), [
      2,
      inValues('apps/a.yaml:10', 'a'),
      `charts/web/production.yaml:2: warning: chart web: ${UNUSED}`,
      inValues('apps/b.yaml:11'),
      `apps/b.yaml:9: warning: chart web: ${UNUSED}`,
      'apps/c.yaml:9: unchecked: none.yaml: no such file or directory',
      '5 objects checked: 2 errors, 2 warnings, 1 unchecked',
    ]);
  },
);

t.test('a chart from elsewhere, with values from a second source', needs, async (t) => {
  const chart = {
    repoURL: 'http://127.0.0.1/charts',
    chart: 'web',
    targetRevision: '1.0.0',
    helm: { valueFiles: ['$ours/values/shop.yaml'] },
  };
  const { report, outside } = await repository(t, {
    ...GITOPS_SCHEMAS,
    'shop.yaml': yaml(application({ sources: [chart, { repoURL, ref: 'ours' }] })),
    'values/shop.yaml': 'service:\n  loadBalancerIp: a\n',
  });
  writeFiles(outside, chartIn('charts/web'));
  t.strictSame(await report('shop.yaml --charts ../charts'), [
    1,
    inValues('values/shop.yaml:2'),
    '2 objects checked: 1 error, 0 warnings',
  ]);
});

t.test('the Applications that a chart makes are followed, with their own patches', needs, async (t) => {
  const patches = [
    { target: { kind: 'Service' }, patch: '- {op: add, path: /spec/loadBalancerIp, value: a}\n' },
  ];
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    'apps/Chart.yaml': yaml({ apiVersion: 'v2', name: 'apps', version: '1.0.0' }),
    'apps/templates/shop.yaml': yaml(
      application({ source: { kustomize: { patches }, repoURL, path: 'shop' } }),
      application({ source: { repoURL, path: 'apps' } }, 'apps'),
    ),
    'shop/kustomization.yaml': 'resources: [service.yaml]',
    'shop/service.yaml': yaml(service()),
  });
  t.strictSame(await report('apps'), [
    1,
    `apps/templates/shop.yaml:12: error: Service web: ${MISSPELT} [undeclared-field]`,
    '7 objects checked: 1 error, 0 warnings',
  ]);
});

t.test('what Argo CD would render in other ways is said to be unchecked, and fails nothing', async (t) => {
  const template = { spec: { source: { chart: '{{name}}' } } };
  const { report } = await repository(
    t,
    {
      ...GITOPS_SCHEMAS,
      'a.yaml': yaml(
        application({ source: { path: 'shop', plugin: {} } }, 'a'),
        application({ source: { path: 'shop' } }, 'b'),
      ),
      'b.yaml': yaml({ ...application({ template }), kind: 'ApplicationSet' }),
      'shop/all.jsonnet': '[]',
    },
    [],
  );
  t.strictSame(await report(), [
    0,
    'a.yaml:7: unchecked: Application a: plugins are not run',
    'a.yaml:16: unchecked: Application b: Jsonnet is not run',
    'b.yaml:6: unchecked: ApplicationSet shop: its template is not expanded, so its chart is not rendered',
    '3 objects checked: 0 errors, 0 warnings, 3 unchecked',
  ]);
});

t.test(
  "an Application's options edit its kustomization, and its files and patterns count",
  needs,
  async (t) => {
    const from = (name, source) => application({ source }, name);
    const { report } = await repository(t, {
      ...GITOPS_SCHEMAS,
      ...chartIn('web'),
      'web/type.txt': 'Nodeport',
      'apps.yaml': yaml(
        from('a', {
          path: 'base',
          kustomize: {
            namePrefix: 'a-',
            components: ['none'],
            ignoreMissingComponents: true,
            images: ['a=b:1'],
          },
        }),
        from('b', {
          path: 'web',
          helm: { fileParameters: [{ name: 'service.type', path: 'type.txt' }], valueFiles: ['env/*.yaml'] },
        }),
        from('c', { path: 'plain', directory: { recurse: true, include: '{*.yml,deep/*}' } }),
      ),
      'base/kustomization.yaml': 'namePrefix: NOT_A_NAME\nresources: [service.yaml]',
      'base/service.yaml': yaml(service()),
      'plain/sample.yaml': yaml(service({}, 'NOT_A_NAME')),
      'plain/deep/er/service.yaml': yaml(service({ loadBalancerIp: 'a' })),
    });
    t.match(await report('apps.yaml base plain'), [
      1,
      `plain/deep/er/service.yaml:8: error: Service web: ${MISSPELT}`,
      /^apps.yaml:\d+: warning: Service b-web .*spec.type: .*did you mean "NodePort"/,
      'unchecked: these values are not a file of this repository, so the chart is checked without them',
      '7 objects checked: 1 error, 1 warning, 1 unchecked, 1 other YAML document passed over',
    ]);
  },
);

t.test('a missing file fails the run, unless only bare defaults of a chart name it', needs, async (t) => {
  const source = { repoURL, path: 'web', helm: { valueFiles: ['values-{{ .Values.stage }}.yaml'] } };
  const { report, cwd } = await repository(t, {
    ...GITOPS_SCHEMAS,
    ...chartIn('web'),
    'apps/Chart.yaml': yaml({ apiVersion: 'v2', name: 'apps', version: '1.0.0' }),
    'apps/values.yaml': 'stage:\n',
    'apps/templates/shop.yaml': yaml(application({ source })),
  });
  const [code, line] = await report();
  t.strictSame(
    [code, line.replace(/^\S+ /, '')],
    [
      0,
      'unchecked: values-.yaml: no such file or directory; its Application may get values that are not at hand',
    ],
  );
  writeFiles(cwd, { 'apps/ci/live-values.yaml': 'stage: live\n' });
  t.equal((await report())[0], 2);
  writeFiles(cwd, { 'web/values-live.yaml': 'port: 81\n' });
  t.equal((await report())[0], 0);
});

t.test('a null limit is an error from Helm, and a warning from Argo CD', needs, async (t) => {
  const container = { name: 'a', image: 'a', resources: { requests: { cpu: 1 }, limits: { cpu: null } } };
  const spec = { template: { spec: { restartPolicy: 'Never', containers: [container] } } };
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    ...chartIn('web'),
    'web/templates/job.yaml': yaml({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'a' }, spec }),
    'app.yaml': yaml(application({ source: { repoURL, path: 'web' } })),
  });
  const levelIn = async (path) => {
    const [code, line] = await report(path);
    return [code, /(\w+): Job a .* the server takes a null limit for 0/.exec(line)?.[1]];
  };
  t.strictSame(
    [await levelIn('web'), await levelIn('app.yaml')],
    [
      [1, 'error'],
      [0, 'warning'],
    ],
  );
});

t.test('values whose lines are not those of the file are told at their key', needs, async (t) => {
  const app = (values) =>
    yaml(application({ source: { repoURL, path: 'web', helm: { values: 'VALUES' } } })).replace(
      'VALUES',
      values,
    );
  const { report } = await repository(t, {
    ...GITOPS_SCHEMAS,
    ...chartIn('web'),
    'block.yaml': app('|\n        port: 81\n        prot: 1'),
    'quoted.yaml': app('"port: 82\\nprot: 1\\n"'),
  });
  t.strictSame(await report('block.yaml quoted.yaml'), [
    0,
    `block.yaml:12: warning: chart web: ${UNUSED}`,
    `quoted.yaml:10: warning: chart web: ${UNUSED}`,
    '4 objects checked: 0 errors, 2 warnings',
  ]);
});
