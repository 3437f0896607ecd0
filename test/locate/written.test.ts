import t from 'tap';
import { releaseDocuments } from '../../src/helm/release-documents.js';
import { whereWritten } from '../../src/locate/written.js';
import { releaseOf } from '../../tools/releases.js';
import { chartOf } from '../support/charts.js';

const HEAD = 'apiVersion: v1\nkind: Pod\nspec:\n';

/** `template` is the Pod's spec, from line 4. `spec` is what Helm makes of it. */
function finder(
  template,
  spec,
  { config = {}, values = {}, helpers = '', source = 'web/templates/a.yaml' } = {},
) {
  const chart = chartOf('web', { 'a.yaml': HEAD + template, '_helpers.tpl': helpers }, { values });
  const manifest = `# Source: ${source}\n${JSON.stringify({ apiVersion: 'v1', kind: 'Pod', spec })}`;
  const release = releaseOf(manifest, { chart, config });
  const [document] = releaseDocuments(release);
  const written = whereWritten(release);
  return (path, isKey = false) => written(document, ['spec', ...path], isKey);
}

t.test('a key of the template has its line, told from its namesakes by its place', async (t) => {
  const template = `  {{- /* a comment
  of two lines */}}
  port: 1
  containers:
  - name: web
    port: 1
  {{- if .Values.sidecar }}
  - name: proxy
    port: 1
  {{- end }}
  probe: { http: { path: / } }`;
  const containers = ['web', 'proxy'].map((name) => ({ name, port: 1 }));
  for (const text of [template, template.replaceAll('\n', '\r\n')]) {
    const find = finder(text, { port: 1, containers, probe: { http: { path: '/' } } });
    t.strictSame(find(['port']), { templateLine: 6 });
    t.strictSame(find(['containers', 0, 'port']), { templateLine: 9 });
    t.strictSame(find(['containers', 1, 'port']), { templateLine: 12 });
    t.strictSame(find(['probe', 'http', 'path']), { templateLine: 14 });
    t.strictSame(find(['containers', 1, 'image']), { templateLine: 11 }, 'what is missing is at its map');
  }
});

t.test('a key that YAML turns into a boolean has its line too', async (t) => {
  const find = finder('  on: 1\n  grid: { y: 1, "n": 2 }', { true: 1, grid: { true: 1, n: 2 } });
  t.strictSame(
    [['true'], ['grid', 'true'], ['grid', 'n']].map((path) => find(path).templateLine),
    [4, 5, 5],
  );
});

t.test('of two branches, the one that gives the value counts, and else neither', async (t) => {
  const template = (a, b) => `{{- if .Values.x }}\n  mode: ${a}\n{{- else }}\n  mode: ${b}\n{{- end }}`;
  t.strictSame(finder(template('a', 'b'), { mode: 'b' })(['mode']), { templateLine: 7 });
  t.strictSame(finder(template('b', 'b'), { mode: 'b' })(['mode']), undefined);
});

t.test("a helper's line is given with the helper's file", async (t) => {
  const helpers = '{{- define "probe" -}}\nhttp:\n  port: 80\n{{- end }}';
  for (const include of [
    '{{- include "probe" . | nindent 4 }}',
    '    {{ include "probe" . | indent 4 | trim }}',
  ]) {
    const find = finder(
      `  port: 80\n  probe:\n${include}`,
      { port: 80, probe: { http: { port: 80 } } },
      { helpers },
    );
    t.strictSame(find(['probe', 'http', 'port']), {
      templateLine: 3,
      template: 'web/templates/_helpers.tpl',
    });
  }
});

t.test('a field that came with a map has its path in the values that this template prints', async (t) => {
  const resources = { limit: { cpu: 1 } };
  const config = { web: { resources }, worker: { resources } };
  const ways = [
    '{{- toYaml .Values.worker.resources | nindent 4 }}',
    '{{- with .Values.worker }}{{ tpl (toYaml .resources) $ | nindent 4 }}{{ end }}',
    '{{- include "library.render" (dict "value" .Values.worker.resources "context" $) | nindent 4 }}',
  ];
  for (const way of ways) {
    t.strictSame(
      finder(`  resources:\n${way}`, { resources }, { config })(['resources', 'limit'], true),
      { templateLine: 5, valuesPath: ['worker', 'resources', 'limit'] },
      way,
    );
  }
  t.strictSame(
    finder(`  resources:\n${ways[0]}`, { resources }, { values: config })(['resources', 'limit']),
    {
      templateLine: 5,
      defaultsPath: ['worker', 'resources', 'limit'],
    },
  );
});

t.test("an item has its index in the user's list, whatever the template puts before it", async (t) => {
  const extraEnv = ['B', 'C'].map((name) => ({ name, valeu: 'x' }));
  const template = '  env:\n  - name: A\n  {{- toYaml .Values.extraEnv | nindent 2 }}';
  const find = finder(template, { env: [{ name: 'A' }, ...extraEnv] }, { config: { extraEnv } });
  t.strictSame(find(['env', 1, 'valeu'], true), { templateLine: 6, valuesPath: ['extraEnv', 0, 'valeu'] });
  t.strictSame(find(['env', 2, 'valeu'], true), { templateLine: 6, valuesPath: ['extraEnv', 1, 'valeu'] });
});

t.test("a wrong value is the values', and a wrong key in front of it is the template's", async (t) => {
  const config = {
    count: 'many',
    size: 2000000,
    name: 'web',
    labels: { a: 1, b: 1 },
    probe: 'http:\n  prot: 1',
  };
  const template = `  replicas: {{ .Values.count }}
  args: { max: "{{ .Values.name }}={{ .Values.size }}" }
  labels:
  {{- range $key, $value := .Values.labels }}
    {{ $key }}: {{ $value }}
  {{- end }}
  probe: {{ .Values.probe | nindent 4 }}`;
  const spec = {
    replicas: 'many',
    args: { max: 'web=2e+06' },
    labels: config.labels,
    probe: { http: { prot: 1 } },
  };
  const find = finder(template, spec, { config });
  t.strictSame(find(['replicas']), { templateLine: 4, valuesPath: ['count'] });
  t.strictSame(find(['replicas'], true), { templateLine: 4 });
  t.strictSame(find(['args', 'max']), { templateLine: 5, valuesPath: ['size'] });
  t.strictSame(find(['labels', 'b']), { templateLine: 8, valuesPath: ['labels', 'b'] });
  t.strictSame(find(['probe', 'http', 'prot'], true), { templateLine: 10, valuesPath: ['probe'] });
});

t.test("in a subchart of a record, only the user's section can be searched", async (t) => {
  const resources = { limit: 1 };
  const config = { resources, cache: { resources, a: { port: 1 }, b: { port: 1 }, size: 'big' } };
  const source = 'web/charts/cache/templates/a.yaml';
  const find = finder('', { resources, port: 1, replicas: 'big', other: 2 }, { config, source });
  t.strictSame(find(['resources', 'limit'], true), { valuesPath: ['cache', 'resources', 'limit'] });
  t.strictSame(find(['replicas']), { valuesPath: ['cache', 'size'] });
  t.strictSame([find(['port']), find(['other'])], [undefined, undefined]);
});

t.test('a template that cannot be followed is searched as text', async (t) => {
  t.strictSame(finder('  a: {{ "unclosed }}\n  prot: 1', { prot: 1 })(['prot'], true), { templateLine: 5 });
});

t.test('a key that stands once is found in a template of any shape', async (t) => {
  const helpers = '{{ define "spec" }}\nhost: a\nprot: 1\n{{ end }}';
  const template = '{{ include "spec" . | fromYaml | merge dict | toYaml | nindent 2 }}';
  t.strictSame(finder(template, { host: 'a', prot: 1 }, { helpers })(['prot'], true), {
    templateLine: 3,
    template: 'web/templates/_helpers.tpl',
  });
});

t.test('each of thousands of like entries is found, within the steps that a release may take', async (t) => {
  const env = Array.from({ length: 3000 }, (_, at) => ({ name: `V${at}`, valeu: 'same' }));
  const labels = Object.fromEntries(env.map(({ name }) => [name, 1]));
  const spec = { env: [{ name: 'OWN' }, ...env], labels };
  const copied =
    '  env:\n  - name: OWN\n{{ toYaml .Values.env | indent 2 }}\n  labels: {{ toYaml .Values.labels }}';
  const ranged =
    '  env:\n{{- range .Values.env }}\n  - name: {{ .name }}\n    valeu: {{ .valeu }}\n{{- end }}';
  const finders = [
    finder(copied, spec, { config: { env, labels } }),
    finder(ranged, spec, { config: { env } }),
    finder('', spec, { config: { global: { env } }, source: 'web/charts/db/templates/a.yaml' }),
  ];
  for (const find of finders) {
    const lost = env.filter((_, at) => find(['env', at + 1, 'valeu'])?.valuesPath?.at(-2) !== at);
    t.equal(lost.length, 0);
  }
  t.equal(env.filter(({ name }) => finders[0](['labels', name])?.valuesPath?.at(-1) !== name).length, 0);
});

t.test("of a map's entries that are alike, the one that names the object counts", async (t) => {
  const template = `{{- range $name, $app := .Values.apps }}\n---\n${HEAD}  resources: {{ toYaml $app.resources | nindent 4 }}\n{{- end }}`;
  const resources = { limit: 1 };
  const sourceFor = (name, keys) => {
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { resources } };
    const release = releaseOf(`# Source: web/templates/a.yaml\n${JSON.stringify(pod)}`, {
      chart: chartOf('web', { 'a.yaml': template }),
      config: { apps: Object.fromEntries(keys.map((key) => [key, { resources }])) },
    });
    const [document] = releaseDocuments(release);
    return whereWritten(release)(document, ['spec', 'resources', 'limit'], true)?.valuesPath?.[1];
  };
  const many = Array.from({ length: 100 }, (_, at) => `app${at}`);
  t.equal(sourceFor('shop-mail-relay', ['api', 'mail-relay']), 'mail-relay');
  t.equal(sourceFor('app57', many), 'app57');
  t.equal(sourceFor('shop', ['api', 'mail-relay']), undefined);
  t.equal(sourceFor('shop-mail-relay', ['relay', 'mail-relay']), undefined);
});
