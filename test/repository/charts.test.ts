import { join } from 'node:path';
import { create } from 'tar';
import t from 'tap';
import { needsPrograms } from '../support/needs.js';
import { chartIn, link, MISSPELT, repository, UNUSED, writeFiles, yaml } from '../support/repository.js';
import { crd, objectOf, text } from '../support/samples.js';

const needs = await needsPrograms('helm', 'helm 4');
const SERVICE = 'Service release-name-web (web/templates/service.yaml)';
const STOPS = 'a template stops with "required" or "fail"';
const GIVE_VALUES = 'give it values in ci/*-values.yaml';
const template = (body) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n${body}\n`;

for (const helm of ['helm', 'helm 4']) {
  t.test(
    `a chart in a folder is checked with its defaults and its ci values, by ${helm}`,
    needs,
    async (t) => {
      const { report } = await repository(
        t,
        {
          ...chartIn('web'),
          'web/values.yaml': 'port: 80\nservice: {}\nforgotten: 1\n',
          'web/.helmignore': 'ci/\n',
          'web/ci/a-values.yaml': 'prot: 81\nservice:\n  loadBalancerIp: a\n',
          'web/templates/settings.yaml': template('dat: {}'),
        },
        [helm],
      );
      t.strictSame(await report(), [
        1,
        'web/templates/settings.yaml:5: error: ConfigMap settings (web/templates/settings.yaml): dat: undeclared field; did you mean "data"? [undeclared-field]',
        'web/values.yaml:3: warning: chart web: forgotten: no template reads this default [unused-value]',
        `web/ci/a-values.yaml:3: error: ${SERVICE}: ${MISSPELT} (your values: service.loadBalancerIp) [undeclared-field]`,
        `web/ci/a-values.yaml:1: warning: chart web: ${UNUSED}`,
        '4 objects checked: 2 errors, 2 warnings',
      ]);
    },
  );
}

t.test('a folder or archive that is named takes --values and --set', needs, async (t) => {
  const { report, cwd } = await repository(t, {
    ...chartIn('web'),
    'production.yaml': '\uFEFF# ours\r\nprot: 81\r\nshared: &shared {}\r\n',
  });
  await create({ gzip: true, cwd, file: join(cwd, 'web-1.0.0.tgz') }, ['web']);
  for (const chart of ['web', 'web-1.0.0.tgz']) {
    t.strictSame(
      await report(`${chart} --values production.yaml --set service.loadBalancerIp=a --release shop`),
      [
        1,
        `--set: error: Service shop-web (web/templates/service.yaml): ${MISSPELT} (your values: service.loadBalancerIp) [undeclared-field]`,
        `production.yaml:2: warning: chart web: ${UNUSED}`,
        '1 object checked: 1 error, 1 warning',
      ],
    );
  }
  t.strictSame(await report('production.yaml --set a=b'), [
    2,
    'fieldgate: --values and --set are for a chart; name its folder or .tgz',
  ]);
});

t.test(
  'values are followed into a subchart and a library chart, which need no helm dependency build',
  needs,
  async (t) => {
    const dependencies = [
      { name: 'db', alias: 'store', version: '1.0.0', repository: 'file://../db' },
      { name: 'common', version: '1.0.0', repository: 'file://../common' },
    ];
    const { report } = await repository(t, {
      ...chartIn('web', { dependencies }),
      ...chartIn('db', { name: 'db' }),
      'common/Chart.yaml': yaml({ apiVersion: 'v2', name: 'common', version: '1.0.0', type: 'library' }),
      'common/templates/_data.tpl':
        '{{ define "common.data" }}data: {level: {{ .Values.level | default "a" | quote }} }{{ end }}',
      'web/templates/settings.yaml': template('{{ include "common.data" . }}'),
      'production.yaml': 'level: b\nstore:\n  prot: 81\nreplicas: 2\n',
    });
    t.strictSame(await report('web -f production.yaml'), [
      0,
      `production.yaml:3: warning: chart web: store.${UNUSED}`,
      'production.yaml:4: warning: chart web: replicas: the chart does not use this value [unused-value]',
      '3 objects checked: 0 errors, 2 warnings',
    ]);
  },
);

t.test("Helm is told the cluster's version and kinds, and a chart's own CRDs count", needs, async (t) => {
  const { report } = await repository(t, {
    'web/Chart.yaml': yaml({ apiVersion: 'v2', name: 'web', version: '1.0.0', kubeVersion: '~1.30.0' }),
    'web/crds/widget.yaml': yaml(crd({ v1: objectOf({ size: text }) })),
    'web/templates/budget.yaml': `apiVersion: policy/{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | ternary "v1" "v1beta1" }}
kind: PodDisruptionBudget
metadata: {name: web}`,
    'web/templates/widget.yaml': `{{- if .Capabilities.APIVersions.Has "example.com/v1" }}
apiVersion: example.com/v1
kind: Widget
metadata: {name: one}
spec: {sise: a}
{{- end }}`,
  });
  t.strictSame(await report('web --kube-version 1.30'), [
    1,
    'web/templates/widget.yaml:5: error: Widget one (web/templates/widget.yaml): spec.sise: undeclared field; did you mean "size"? [undeclared-field]',
    '3 objects checked: 1 error, 0 warnings',
  ]);
});

t.test(
  'a chart that does not render is one line with no value, and the rest is checked',
  needs,
  async (t) => {
    const broken = (name, files) => ({ ...chartIn(name, { name }), ...files });
    const { report } = await repository(t, {
      ...chartIn('sound'),
      ...broken('a', { 'a/templates/x.yaml': '\n{{ fail "hunter2" }}' }),
      ...broken('b', { 'b/templates/x.yaml': '{{ .Values.port.x.y }}' }),
      ...broken('c', { 'c/templates/x.yaml': 'a: hunter2: b' }),
      ...broken('d', { 'd/values.schema.json': '{"properties": {"port": {"type": "string"}}}' }),
      ...broken('e', { 'e/values.yaml': 'a: 1\n b: hunter2\n' }),
    });
    t.strictSame(await report(), [
      2,
      'e/values.yaml:2: unchecked: not valid YAML: bad indentation, or a value that needs quotes',
      'b/templates/x.yaml:1: unchecked: chart b does not render: a value is not of the type that a template expects',
      'c/templates/x.yaml: unchecked: chart c does not render: a template gives text that is not valid YAML',
      "d/values.yaml:1: unchecked: chart d does not render: the values do not meet the chart's values.schema.json",
      `a/templates/x.yaml:2: unchecked: chart a does not render: ${STOPS}; ${GIVE_VALUES}`,
      '1 object checked: 0 errors, 0 warnings, 5 unchecked',
    ]);
  },
);

t.test('a chart may demand a value that its ci values give', needs, async (t) => {
  const { report } = await repository(t, {
    ...chartIn('web'),
    'web/templates/settings.yaml': template('data: {host: {{ required "host" .Values.host }} }'),
    'web/ci/a-values.yaml': 'host: a',
  });
  t.strictSame(await report(), [0, '2 objects checked: 0 errors, 0 warnings']);
});

t.test(
  'a dependency that is not at hand fails only a chart that is named, and --charts supplies it',
  needs,
  async (t) => {
    const dependencies = [{ name: 'db', version: '1.x', repository: '@ours' }];
    const { report, outside } = await repository(t, chartIn('web', { dependencies }));
    const lines = [
      'web/Chart.yaml: unchecked: chart db 1.x is not at hand; give it with --charts',
      '1 object checked: 0 errors, 0 warnings, 1 unchecked',
    ];
    t.strictSame(
      [await report(), await report('web')],
      [
        [0, ...lines],
        [2, ...lines],
      ],
    );
    writeFiles(outside, chartIn('charts/db', { name: 'db', version: '1.2.0' }));
    t.strictSame(await report('web --charts ../charts'), [0, '2 objects checked: 0 errors, 0 warnings']);
  },
);

t.test('without helm a chart is unchecked', async (t) => {
  const { report } = await repository(t, chartIn('web'), []);
  t.strictSame(await report('web/templates/service.yaml'), [
    2,
    'web/Chart.yaml: unchecked: helm is not on PATH, so the chart was not rendered',
    '0 objects checked: 0 errors, 0 warnings, 1 unchecked',
  ]);
});

t.test('a value is found even if the chart copies it past all tracing', needs, async (t) => {
  const { report } = await repository(t, {
    ...chartIn('web'),
    'web/templates/service.yaml': `apiVersion: v1
kind: Service
metadata: {name: release-name-web}
spec: {{ .Values | toJson | b64enc | b64dec | fromJson | pluck "service" | first | toJson }}`,
    'a.yaml': 'shared: &shared\n  loadBalancerIp: a\n  clusterIP: None\nservice: *shared\n',
  });
  t.strictSame(await report('web -f a.yaml'), [
    1,
    `a.yaml:2: error: ${SERVICE}: ${MISSPELT} (your values: shared.loadBalancerIp) [undeclared-field]`,
    'web/Chart.yaml: note: chart web: the chart takes all of its values whole',
    '1 object checked: 1 error, 0 warnings',
  ]);
});

t.test(
  'an object that is given twice is told at its line in a file, and at its template in a chart',
  needs,
  async (t) => {
    const twice = `${template('data: {}')}---\n${template('data: {}')}`;
    const { report } = await repository(t, {
      ...chartIn('web'),
      'web/templates/settings.yaml': twice,
      'plain.yaml': twice,
    });
    t.strictSame(
      (await report()).map((line) => String(line).split(': ')[0]),
      ['0', 'plain.yaml:7', 'web/templates/settings.yaml', '5 objects checked'],
    );
  },
);

for (const helm of ['helm', 'helm 4']) {
  t.test(
    `a value that looks like a template's name stays out of the report, by ${helm}`,
    needs,
    async (t) => {
      const { report, cwd } = await repository(
        t,
        {
          ...chartIn('web'),
          'web/templates/x.yaml':
            '\n{{ if .Values.fail }}{{ fail .Values.fail }}{{ end }}{{ include .Values.name . }}',
        },
        [helm],
      );
      await create({ gzip: true, cwd, file: join(cwd, 'web.tgz') }, ['web']);
      const undefinedName = 'a template includes one that is not defined';
      for (const [set, reason] of [
        ['fail=web/templates/hunter2:1', STOPS],
        ['name=hunter2/templates/x.yaml:1', undefinedName],
        ['name=web/templates/x.yaml:4711', undefinedName],
      ]) {
        t.equal(
          (await report(`web.tgz --set ${set}`))[1],
          `web.tgz: unchecked: chart web does not render: ${reason} (web/templates/x.yaml:2)`,
        );
      }
    },
  );
}

t.test(
  'a chart that demands values fails the run only if it is named, or is given values',
  needs,
  async (t) => {
    const schema = { required: ['host'], properties: { key: { minLength: 1 } } };
    const { report, cwd } = await repository(t, {
      ...chartIn('a', { name: 'a' }),
      'a/templates/x.yaml': template('data: {host: {{ required "host" .Values.host }} }'),
      ...chartIn('b', { name: 'b' }),
      'b/values.yaml': 'port: 80\nkey: ""\n',
      'b/templates/x.yaml': template('data: {key: {{ .Values.key }} }'),
      'b/values.schema.json': JSON.stringify(schema),
    });
    const [code, ...lines] = await report();
    t.strictSame(
      [code, ...lines.map((line) => line.replace(/^\S+ unchecked: /, ''))],
      [
        0,
        `chart a does not render: ${STOPS}; ${GIVE_VALUES}`,
        `chart b does not render: the values do not meet the chart's values.schema.json; ${GIVE_VALUES}`,
        '0 objects checked: 0 errors, 0 warnings, 2 unchecked',
      ],
    );
    t.equal((await report('a'))[0], 2);
    writeFiles(cwd, { 'a/ci/a-values.yaml': 'port: 81' });
    t.equal((await report())[0], 2);
  },
);

t.test('ci values may be a link', needs, async (t) => {
  const { report } = await repository(t, {
    ...chartIn('web'),
    'shared/test.yaml': 'prot: 81\n',
    'web/ci/a-values.yaml': link('../../shared/test.yaml'),
  });
  t.match(await report(), [0, `shared/test.yaml:1: warning: chart web: ${UNUSED}`]);
});

t.test(
  'a dependency is at hand if the repository has that version, but a chart is not its own',
  needs,
  async (t) => {
    const needing = (name, version) => [{ name, version, repository: 'https://charts.example.com' }];
    const { report } = await repository(t, {
      ...chartIn('charts/db', { name: 'db', version: '1.2.0' }),
      ...chartIn('charts/web', { dependencies: needing('db', '~1.2') }),
      ...chartIn('charts/old', { name: 'old', dependencies: needing('db', '1.1.0') }),
      ...chartIn('test/cache', { name: 'cache', dependencies: needing('cache', '1.0.0') }),
      ...chartIn('live/cache', { name: 'cache', dependencies: needing('cache', '1.0.0') }),
    });
    t.strictSame(await report('charts/web'), [0, '2 objects checked: 0 errors, 0 warnings']);
    const [code, ...lines] = await report();
    t.strictSame(
      [code, ...lines.flatMap((line) => /chart (.*) is not at hand/.exec(line)?.[1] ?? [])],
      [0, 'db 1.1.0', 'cache 1.0.0'],
    );
  },
);
