import * as fc from 'fast-check';
import t from 'tap';
import { run, succeed } from '../../tools/cluster/processes.js';
import { findProgram } from '../../tools/cluster/programs.js';
import { writeChart } from '../../tools/releases.js';
import { chartOf, linesOfRelease } from '../support/charts.js';
import { needsPrograms } from '../support/needs.js';
import { chartIn, repository } from '../support/repository.js';
import { scratchFolder } from '../support/scratch.js';

const needs = await needsPrograms('helm', 'helm 4');
const HEAD = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n';
const RENDERED = `# Source: web/templates/a.yaml\n${HEAD}`;
const replacedAt = (line) =>
  `lost value; "default" takes it for empty and replaces it, at web/templates/${line}; the chart should test for it with hasKey`;

/** The paths that draw a warning. */
async function lostIn(template, config, values = {}, manifest = RENDERED) {
  const chart = chartOf('web', { 'a.yaml': template }, { values });
  const lines = await linesOfRelease({ config, chart, manifest });
  return lines.flatMap((line) => /^warning (.*): lost value/.exec(line)?.[1] ?? []);
}

async function helmTemplate(t, version, files) {
  const folder = writeChart(scratchFolder(t), files);
  return succeed(run(await findProgram('helm', version), ['template', folder]));
}

t.test('a 0 or false that "default" replaces is found, however it gets there', async (t) => {
  for (const template of [
    '{{ .Values.a.n | default 1 }}',
    '{{ default "30s" .Values.a.n | quote }}',
    '{{ coalesce .Values.a.n .Values.other }}',
    '{{ int .Values.a.n | default 1 }}',
    '{{ $n := .Values.a.n | default 1 }}{{ printf "%v" $n }}',
    '{{ with .Values.a }}{{ .n | default $.Values.other }}{{ end }}',
    '{{ (.Values.a | default dict).n | default 1 }}',
    '{{ define "n" }}{{ .it | default 1 }}{{ end }}{{ include "n" (dict "it" .Values.a.n) | nindent 2 }}',
    '{{ if semverCompare ">1" .Chart.Version }}{{ .Values.a.n | default 1 }}{{ end }}',
    '{{ if hasKey .Values.a "n" }}{{ .Values.a.n | default 1 }}{{ end }}',
  ]) {
    t.strictSame(await lostIn(template, { a: { n: 0 } }, { other: 3 }), ['a.n'], template);
  }
  t.strictSame(await lostIn('{{ if .Values.on | default true }}a{{ end }}', { on: false }), ['on']);
  const workers = [
    { on: true, n: 1 },
    { on: true, n: 0 },
    { on: false, n: 0 },
  ];
  const loop = '{{ range .Values.workers }}{{ if .on }}{{ .n | default 1 }}{{ end }}{{ end }}';
  t.strictSame(await lostIn(loop, { workers }), ['workers[1].n']);
  t.strictSame(
    await lostIn('{{ .Values.n | default 1 }}', { n: 0 }, {}, HEAD),
    ['n'],
    'after a post-renderer',
  );
});

t.test('a "default" that loses nothing is no finding', async (t) => {
  for (const template of [
    '{{ .Values.n | default 0 }}{{ .Values.off | default false }}',
    '{{ .Values.n | default "0" }}{{ .Values.off | default "false" }}',
    '{{ .Values.n | toString | default 1 }}{{ .Values.off | quote | default true }}',
    '{{ .Values.off | default "a-name" }}',
    '{{ $unused := .Values.n | default 1 }}',
    '{{ if .Values.off }}{{ .Values.n | default 1 }}{{ end }}',
    '{{ if gt (int (.Values.n | default 1)) 1 }}a{{ end }}',
    '{{ if eq (toString .Values.n) "0" }}0{{ else }}{{ .Values.n | default 1 }}{{ end }}',
    '{{ if kindIs "invalid" .Values.n }}{{ .Values.n | default 1 }}{{ end }}',
    '{{ ternary .Values.n (.Values.n | default 1) (hasKey .Values "n") }}',
  ]) {
    t.strictSame(await lostIn(template, { n: 0, off: false }), [], template);
  }
  const template = '{{ .Values.n | default 1 }}';
  t.strictSame(await lostIn(template, { n: 0 }, { n: 0 }), [], 'the chart itself means 0 as "not set"');
  t.strictSame(await lostIn(template, { n: 0 }, {}, ''), [], 'the template rendered nothing');
});

t.test('in random templates, Helm loses each value that draws a warning', needs, async (t) => {
  // `D(a|b)` is a `default`, and `@` the case's own section of the values.
  const value = fc.constantFrom('@.n', '@.off', '@.on', '@.two', '@.none');
  const term = fc.oneof(value, fc.constantFrom('D(1|@.n)', 'D(true|@.off)', 'D(@.two|@.n)', 'D(@.on|@.off)'));
  const { block } = fc.letrec((tie) => ({
    test: fc.oneof(
      { maxDepth: 2 },
      term,
      tie('test').map((test) => `(not ${test})`),
      fc.tuple(fc.constantFrom('and', 'or'), tie('test'), tie('test')).map((parts) => `(${parts.join(' ')})`),
      fc.constantFrom('(gt (int D(1|@.n)) 1)', '(gt (int D(2|@.n)) 1)', '(hasKey @ "n")'),
    ),
    block: fc.oneof(
      { maxDepth: 2 },
      term.map((printed) => `{{ ${printed} }}`),
      fc
        .tuple(tie('test'), tie('block'), tie('block'))
        .map(([a, b, c]) => `{{ if ${a} }}A${b}{{ else }}B${c}{{ end }}`),
    ),
  }));
  const cases = await fc.sample(block, { numRuns: 300, seed: 1 });
  const section = { n: 0, off: false, on: true, two: 2 };
  const config = Object.fromEntries(cases.map((_, at) => [`c${at}`, section]));
  const spelt = (call) =>
    cases
      .map((text, at) => `# ${text.replace(/D\((.*?)\|(.*?)\)/g, call).replaceAll('@', `.Values.c${at}`)}`)
      .join('\n');
  const [losing, keeping] = [spelt('(default $1 $2)'), spelt('$2')];
  const linesOf = async (text) =>
    (await helmTemplate(t, undefined, { 'values.yaml': config, 'templates/a.yaml': HEAD + text })).match(
      /^# (?!Source).*|^#$/gm,
    );
  const [stored, meant] = [await linesOf(losing), await linesOf(keeping)];

  const lost = cases.flatMap((_, at) => (stored[at] === meant[at] ? [] : [`c${at}`]));
  const warned = [...new Set((await lostIn(losing, config)).map((path) => path.split('.')[0]))];
  t.ok(lost.length > 50 && lost.length < 250);
  t.strictSame(warned, lost);
});

t.test('in a record, a tag with one decimal may have lost a zero', async (t) => {
  const lost = (config, values) =>
    lostIn('{{ toYaml .Values }}', config, values, `${RENDERED}data: {a: "web:1.1 1.25 16"}`);
  t.strictSame(await lost({ tag: 1.1, appVersion: 1.1 }, { appVersion: '1.9' }), ['tag', 'appVersion']);
  t.strictSame(await lost({ tag: 1.25, a: { tag: 16 }, b: { tag: '1.1' }, unprinted: { tag: 2.1 } }), []);
  t.strictSame(await lost({ cpu: 1.1, httpVersion: 1.1 }, { cpu: '100m', httpVersion: 2 }), []);
});

for (const version of [undefined, '4']) {
  t.test(`the text of a function's error is found, as Helm ${version ?? 3} words it`, needs, async (t) => {
    const calls = [
      ['b64dec', '"plain-words" | b64dec'],
      ['b32dec', '"plain-words" | b32dec'],
      ['fromYaml', '"a: [" | fromYaml | toJson'],
      ['fromYaml', '"a" | fromYamlArray | first'],
      ['fromJson', '"a" | fromJson | toYaml'],
      ['fromJson', '"" | fromJson | toJson'],
      ['fromJson', '"[1]" | fromJson | toJson'],
      ['fromToml', '"a" | fromToml | toJson'],
      ['toToml', 'list nil | toToml'],
      ['bcrypt', 'repeat 80 "a" | bcrypt'],
      ['derivePassword', 'derivePassword 1 "none" "a" "b" "c"'],
    ];
    const data = calls.map(([, call], at) => `  k${at}: {{ ${call} | b64enc }}\n`).join('');
    const template = `apiVersion: v1\nkind: Secret\nmetadata: {name: web}\ndata:\n${data}`;
    const manifest = await helmTemplate(t, version, { 'templates/a.yaml': template });
    const chart = chartOf('web', { 'a.yaml': template });
    t.strictSame(
      await linesOfRelease({ manifest, chart }),
      calls.map(
        ([name], at) =>
          `warning data.k${at}: lost value; ${name} failed, and the text of its error is stored here (template line ${at + 5})`,
      ),
    );
  });
}

t.test('such a text that the chart holds itself is meant', async (t) => {
  const template = `${HEAD}data: {alert: "illegal base64 data at input byte 4"}`;
  t.strictSame(await lostIn(template, {}, {}, `# Source: web/templates/a.yaml\n${template}`), []);
});

t.test('check knows how a number is spelt, and gives its line', needs, async (t) => {
  const { check } = await repository(t, {
    ...chartIn('web'),
    'web/values.yaml': 'port: 80\nimage: {tag: 2.0}\n',
    'web/templates/a.yaml': `${HEAD}data:
  a: "{{ .Values.image.tag }} {{ .Values.db.tag }} {{ .Values.cpu }} {{ .Values.accountId }}"
  b: "{{ range .Values.env }}{{ .name }}={{ .value }}{{ end }} {{ .Values.replicas | default 1 }}"`,
    'web/ci/a-values.yaml': `\uFEFFimage:\r
  tag: 1.10 # was: 1.1\r
db: {tag: 7.2}\r
cpu: 0.50\r
accountId: 0123\r
env: [{name: GO_VERSION, value: 1.20}]\r
replicas: 0\r
`,
  });
  const respelt =
    'lost value; YAML reads it as a number, which is printed with other digits; put it in quotes';
  const warning = (line, text) =>
    `web/ci/a-values.yaml:${line}: warning: chart web: ${text} [swallowed-value]`;
  t.strictSame(await check('web -f web/ci/a-values.yaml'), [
    0,
    warning(5, `accountId: ${respelt}`),
    warning(2, `image.tag: ${respelt}`),
    warning(6, `env[0].value: ${respelt}`),
    warning(7, `replicas: ${replacedAt('a.yaml:6')}`),
    '2 objects checked: 0 errors, 4 warnings',
  ]);
});

t.test("a chart's author is told of a default that is spelt so", needs, async (t) => {
  const { check } = await repository(t, {
    ...chartIn('web'),
    'web/values.yaml': 'port: 80\ntag: 2.0\n',
    'web/templates/a.yaml': `${HEAD}data: {image: "web:{{ .Values.tag }}"}`,
  });
  t.match(await check(), [0, /^web\/values.yaml:2: warning: chart web: tag: lost value/, /1 warning$/]);
});
